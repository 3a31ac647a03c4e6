{{- if .Values.createNamespace -}}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace | quote }}
  labels:
    # The other levels forbid hostPID and the host's folders.
    pod-security.kubernetes.io/enforce: privileged
{{- end }}
