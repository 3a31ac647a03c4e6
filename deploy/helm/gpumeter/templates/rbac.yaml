apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "gpumeter.metadata" (list . dict) | nindent 2 }}
{{- if .Values.apiAccess }}
{{- /* Releases in two namespaces may have one name. */}}
{{- $role := print .Release.Namespace ":" (include "gpumeter.name" .) | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $role }}
  labels:
    {{- include "gpumeter.labels" (list . dict) | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $role }}
  labels:
    {{- include "gpumeter.labels" (list . dict) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ $role }}
subjects:
  - kind: ServiceAccount
    name: {{ include "gpumeter.name" . | quote }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
