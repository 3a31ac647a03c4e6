{{- $known := .Capabilities.APIVersions.Has "monitoring.coreos.com/v1/PrometheusRule" }}
{{- if include "gpumeter.isOn" (list .Values.rules.enabled $known) }}
{{- $groups := list }}
{{- $unknown := .Values.rules.disabledAlerts }}
{{- range $path, $_ := .Files.Glob "rules/*.yaml" }}
  {{- range $group := ($.Files.Get $path | fromYaml).groups }}
    {{- $kept := list }}
    {{- range $group.rules }}
      {{- if has .alert $unknown }}{{ $unknown = without $unknown .alert }}{{ else }}{{ $kept = append $kept . }}{{ end }}
    {{- end }}
    {{- $groups = append $groups (set $group "rules" $kept) }}
  {{- end }}
{{- end }}
{{- with $unknown }}{{ fail (print "rules.disabledAlerts: there is no alert called " (first .)) }}{{ end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "gpumeter.metadata" (list . .Values.rules.labels) | nindent 2 }}
spec:
  groups:
    {{- toYaml $groups | nindent 4 }}
{{- end }}
