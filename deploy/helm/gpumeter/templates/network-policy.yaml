{{- with .Values.allowFrom -}}
{{- if $.Values.hostNetwork }}{{ fail "allowFrom cannot be enforced on the host's network" }}{{ end -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "gpumeter.metadata" (list $ dict) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "gpumeter.selector" $ | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: {{ int $.Values.port }}
      from:
        {{- include "gpumeter.block" . | nindent 8 }}
{{- end }}
