{{- with include "gpumeter.webConfig" . -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "gpumeter.name" $ }}-web
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "gpumeter.labels" (list $ dict) | nindent 4 }}
data:
  web.yml: {{ b64enc . | quote }}
{{- end }}
