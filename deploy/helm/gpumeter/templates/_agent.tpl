{{- define "gpumeter.args" -}}
{{- $args := list "serve" (printf "--web.listen-address=:%d" (int .Values.port)) (print "--interval=" .Values.interval) -}}
{{- $args = append $args (print "--metrics=" (join "," .Values.metrics)) -}}
{{- if or (has "dcgm" .Values.metrics) (has "tkestack" .Values.metrics) }}{{ $args = append $args "--dcgm.kubernetes" }}{{ end -}}
{{- with .Values.workloadLabels }}{{ $args = append $args (print "--pod-labels=" (join "," .)) }}{{ end -}}
{{- if include "gpumeter.webConfig" . }}{{ $args = append $args "--web.config.file=/etc/gpumeter/web/web.yml" }}{{ end -}}
{{- if not .Values.apiAccess }}{{ $args = append $args "--kubeconfig=none" }}{{ end -}}
{{- if .Values.demo }}{{ $args = append $args "--demo" }}{{ end -}}
{{- concat $args (.Values.extraArgs | default list) | include "gpumeter.block" -}}
{{- end }}

{{- /* Empty for plain HTTP without passwords. */ -}}
{{- define "gpumeter.webConfig" -}}
{{- $config := dict -}}
{{- if .Values.tls.secretName -}}
  {{- $tls := dict "cert_file" "/etc/gpumeter/tls/tls.crt" "key_file" "/etc/gpumeter/tls/tls.key" -}}
  {{- if .Values.tls.requireClientCertificate -}}
    {{- $tls = merge $tls (dict "client_auth_type" "RequireAndVerifyClientCert" "client_ca_file" "/etc/gpumeter/tls/ca.crt") -}}
  {{- end -}}
  {{- $_ := set $config "tls_server_config" $tls -}}
{{- else if .Values.tls.requireClientCertificate -}}
  {{- fail "tls.requireClientCertificate needs tls.secretName" -}}
{{- end -}}
{{- with .Values.basicAuthUsers }}{{ $_ := set $config "basic_auth_users" . }}{{ end -}}
{{- with $config }}{{ toYaml . }}{{ end -}}
{{- end }}

{{- /* /readyz would follow the driver, and a node with a failed GPU would hold up every rollout. */ -}}
{{- define "gpumeter.probe" -}}
{{- if or .Values.basicAuthUsers .Values.tls.requireClientCertificate -}}
tcpSocket:
  port: metrics
{{- else -}}
httpGet:
  path: /healthz
  port: metrics
  scheme: {{ if .Values.tls.secretName }}HTTPS{{ else }}HTTP{{ end }}
{{- end }}
timeoutSeconds: 5
{{- end }}

{{- define "gpumeter.runtimeClass" -}}
{{- if ne .Values.runtimeClassName "auto" -}}
{{- .Values.runtimeClassName -}}
{{- else if and (not .Values.demo) (lookup "node.k8s.io/v1" "RuntimeClass" "" "nvidia") -}}
nvidia
{{- end -}}
{{- end }}

{{- /*
The GPU Operator pauses its gpu.deploy labels while it needs the driver to itself, and NotIn also matches a node that
lacks them. Releases before 26.7 have no label for others' clients, so two of their own components' stand in.
*/ -}}
{{- define "gpumeter.nodeTerms" -}}
{{- $paused := list "paused-for-driver-upgrade" "paused-for-mig-change" -}}
{{- $always := list
  (dict "key" "nvidia.com/gpu.deploy.client" "operator" "NotIn" "values" (append $paused "false"))
  (dict "key" "nvidia.com/gpu.deploy.dcgm-exporter" "operator" "NotIn" "values" $paused)
  (dict "key" "nvidia.com/gpu.deploy.device-plugin" "operator" "NotIn" "values" $paused)
  (dict "key" "nvidia.com/gpu.workload.config" "operator" "NotIn" "values" (list "vm-passthrough" "vm-vgpu"))
-}}
{{- if or .Values.demo (not .Values.gpuNodeLabels) }}
{{- include "gpumeter.nodeTerm" $always }}
{{- else }}
{{- range .Values.gpuNodeLabels }}
  {{- $parts := splitList "=" . }}
  {{- $hasGpus := dict "key" (first $parts) "operator" "Exists" }}
  {{- with rest $parts }}{{ $hasGpus = merge (dict "operator" "In" "values" .) $hasGpus }}{{ end }}
  {{- include "gpumeter.nodeTerm" (prepend $always $hasGpus) }}
{{- end }}
{{- end }}
{{- end }}

{{- define "gpumeter.nodeTerm" }}
- matchExpressions:
    {{- include "gpumeter.block" . | nindent 4 }}
{{- end }}

{{- /*
Each volume with where it is mounted. The host's files go where the agent looks for them by default: under a
--path.rootfs it would not see the /dev/nvidia* that the runtime adds, and by which it knows of a missing GPU.
*/ -}}
{{- define "gpumeter.volumes" -}}
{{- if .Values.demo }}
{{- /* Nothing on the host should take it for a real agent. */}}
state:
  mount: {mountPath: /run/gpumeter}
  source: {emptyDir: {}}
scratch:
  mount: {mountPath: /tmp}
  source: {emptyDir: {}}
{{- else }}
{{- with .Values.hostPaths }}
pod-resources:
  mount: {mountPath: /var/lib/kubelet/pod-resources, readOnly: true}
  source: {hostPath: {path: {{ toJson .podResources }}, type: Directory}}
state:
  mount: {mountPath: /run/gpumeter}
  source: {hostPath: {path: {{ toJson .state }}, type: DirectoryOrCreate}}
{{- with .containerLogs }}
container-logs:
  mount: {mountPath: /var/log/containers, readOnly: true}
  source: {hostPath: {path: {{ toJson . }}, type: Directory}}
{{- end }}
{{- with .passwd }}
passwd:
  mount: {mountPath: /etc/passwd, readOnly: true}
  source: {hostPath: {path: {{ toJson . }}, type: File}}
{{- end }}
{{- end }}
{{- end }}
{{- if .Values.kernelLog }}
kernel-log:
  mount: {mountPath: /dev/kmsg, readOnly: true}
  source: {hostPath: {path: /dev/kmsg, type: CharDevice}}
{{- end }}
{{- if include "gpumeter.webConfig" . }}
web:
  mount: {mountPath: /etc/gpumeter/web, readOnly: true}
  source: {secret: {secretName: {{ include "gpumeter.name" . }}-web, defaultMode: 0400}}
{{- end }}
{{- with .Values.tls.secretName }}
tls:
  mount: {mountPath: /etc/gpumeter/tls, readOnly: true}
  source: {secret: {secretName: {{ toJson . }}, defaultMode: 0400}}
{{- end }}
{{- end }}
