{{- if include "gpumeter.hasServiceMonitor" . }}
{{- $monitor := .Values.serviceMonitor }}
{{- if and .Values.basicAuthUsers (not $monitor.basicAuth) }}
  {{- fail "With basicAuthUsers, Prometheus needs serviceMonitor.basicAuth; or set serviceMonitor.enabled to false" }}
{{- end }}
{{- if and .Values.tls.requireClientCertificate (not (or $monitor.tlsConfig.cert $monitor.tlsConfig.certFile)) }}
  {{- fail "With tls.requireClientCertificate, Prometheus needs a cert and a keySecret in serviceMonitor.tlsConfig" }}
{{- end -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "gpumeter.metadata" (list . $monitor.labels) | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "gpumeter.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ toJson $monitor.interval }}
      honorLabels: true
      {{- with .Values.tls.secretName }}
      {{- $tls := dict "serverName" (print (include "gpumeter.name" $) "." $.Release.Namespace ".svc") }}
      {{- if not (or $monitor.tlsConfig.ca $monitor.tlsConfig.caFile $monitor.tlsConfig.insecureSkipVerify) }}
        {{- $_ := set $tls "ca" (dict "secret" (dict "name" . "key" "ca.crt")) }}
      {{- end }}
      scheme: https
      tlsConfig:
        {{- mergeOverwrite $tls $monitor.tlsConfig | include "gpumeter.block" | nindent 8 }}
      {{- end }}
      {{- with $monitor.basicAuth }}
      basicAuth:
        {{- include "gpumeter.block" . | nindent 8 }}
      {{- end }}
      relabelings:
        # honorLabels alone would leave the agent's own on each series that has none.
        - action: labeldrop
          regex: namespace|pod|container
        # A node's series go on when its pod is replaced.
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: instance
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_node_name]
          targetLabel: node
        {{- with $monitor.relabelings }}
        {{- include "gpumeter.block" . | nindent 8 }}
        {{- end }}
      {{- if or $monitor.exportedLabels $monitor.metricRelabelings }}
      metricRelabelings:
        {{- if $monitor.exportedLabels }}
        - action: labelmap
          regex: (namespace|pod|container)
          replacement: exported_$1
        {{- end }}
        {{- with $monitor.metricRelabelings }}
        {{- include "gpumeter.block" . | nindent 8 }}
        {{- end }}
      {{- end }}
{{- end }}
