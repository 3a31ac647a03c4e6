{{- if include "gpumeter.isOn" (list .Values.dashboards.enabled (include "gpumeter.hasServiceMonitor" .)) -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "gpumeter.name" . }}-dashboards
  namespace: {{ .Values.dashboards.namespace | default .Release.Namespace | toJson }}
  labels:
    {{- include "gpumeter.labels" (list . .Values.dashboards.labels) | nindent 4 }}
  {{- with .Values.dashboards.annotations }}
  annotations:
    {{- include "gpumeter.block" . | nindent 4 }}
  {{- end }}
data:
  {{- /* The sidecar puts every chart's files in one folder. */}}
  {{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
  gpumeter-{{ base $path }}: {{ $.Files.Get $path | fromJson | toJson | toJson }}
  {{- end }}
{{- end }}
