{{- $privileged := or .Values.privileged .Values.kernelLog }}
{{- $annotations := deepCopy (.Values.podAnnotations | default dict) }}
{{- with include "gpumeter.webConfig" . }}
  {{- $_ := set $annotations "checksum/web" (sha256sum .) }}
{{- end }}
{{- $mounts := list }}
{{- $volumes := list }}
{{- range $name, $volume := include "gpumeter.volumes" . | fromYaml }}
  {{- $mounts = append $mounts (set $volume.mount "name" $name) }}
  {{- $volumes = append $volumes (set $volume.source "name" $name) }}
{{- end -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "gpumeter.metadata" (list . dict) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "gpumeter.selector" . | nindent 6 }}
  updateStrategy:
    {{- $strategy := .Values.updateStrategy }}
    {{- eq $strategy.type "OnDelete" | ternary (pick $strategy "type") $strategy | include "gpumeter.block" | nindent 4 }}
  template:
    metadata:
      labels:
        {{- include "gpumeter.labels" (list . .Values.podLabels) | nindent 8 }}
      {{- with $annotations }}
      annotations:
        {{- include "gpumeter.block" . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "gpumeter.name" . | quote }}
      automountServiceAccountToken: {{ .Values.apiAccess }}
      # A Service called gpumeter would set variables that begin as the agent's own do.
      enableServiceLinks: false
      # The driver gives the host's pids.
      hostPID: true
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with include "gpumeter.runtimeClass" . }}
      runtimeClassName: {{ toJson . }}
      {{- end }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ toJson . }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ toJson . }}
        {{- end }}
      {{- end }}
      terminationGracePeriodSeconds: 10
      containers:
        - name: gpumeter
          image: {{ print .Values.image.repository ":" (.Values.image.tag | default .Chart.AppVersion) | toJson }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/usr/bin/gpumeter]
          args:
            {{- include "gpumeter.args" . | nindent 12 }}
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            # It sees every GPU, and asks the scheduler for none.
            - name: NVIDIA_VISIBLE_DEVICES
              value: {{ ternary "void" "all" .Values.demo }}
            {{- if $privileged }}
            - name: NVIDIA_MIG_MONITOR_DEVICES
              value: all
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- include "gpumeter.block" . | nindent 12 }}
            {{- end }}
          ports:
            - name: metrics
              containerPort: {{ int .Values.port }}
          livenessProbe:
            {{- include "gpumeter.probe" . | nindent 12 }}
            failureThreshold: 6
          readinessProbe:
            {{- include "gpumeter.probe" . | nindent 12 }}
            periodSeconds: 5
          {{- with .Values.resources }}
          resources:
            {{- include "gpumeter.block" . | nindent 12 }}
          {{- end }}
          securityContext:
            # Only root can reach the kubelet's socket.
            runAsUser: 0
            readOnlyRootFilesystem: true
            privileged: {{ $privileged }}
            {{- if not $privileged }}
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
            {{- with .Values.seLinuxType }}
            seLinuxOptions:
              type: {{ toJson . }}
            {{- end }}
            {{- end }}
          volumeMounts:
            {{- concat $mounts (.Values.extraVolumeMounts | default list) | include "gpumeter.block" | nindent 12 }}
      volumes:
        {{- concat $volumes (.Values.extraVolumes | default list) | include "gpumeter.block" | nindent 8 }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- include "gpumeter.block" . | nindent 8 }}
      {{- end }}
      nodeSelector:
        {{- merge (dict) (.Values.nodeSelector | default dict) (dict "kubernetes.io/os" "linux") | include "gpumeter.block" | nindent 8 }}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              {{- include "gpumeter.nodeTerms" . | trim | nindent 14 }}
