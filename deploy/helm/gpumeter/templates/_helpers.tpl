{{- /* A list or a map, with a line of JSON for each entry. toYaml can break lines where nindent does not see it. */ -}}
{{- define "gpumeter.block" -}}
{{- $lines := list -}}
{{- range $key, $value := . -}}
  {{- $lines = append $lines (print (kindIs "map" $ | ternary (print (toJson $key) ": ") "- ") (toJson $value)) -}}
{{- end -}}
{{- join "\n" $lines -}}
{{- end }}

{{- define "gpumeter.name" -}}
{{- $name := contains "gpumeter" .Release.Name | ternary .Release.Name (print .Release.Name "-gpumeter") | replace "." "-" -}}
{{- /* A Service's name must start with a letter. */ -}}
{{- regexMatch "^[a-z]" $name | ternary $name (print "gpumeter-" $name) | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{- define "gpumeter.selector" -}}
app.kubernetes.io/name: gpumeter
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- /* Takes the root and the user's own labels, which never displace the selector's. */ -}}
{{- define "gpumeter.labels" -}}
{{- $root := first . -}}
{{- $labels := include "gpumeter.selector" $root | fromYaml -}}
{{- merge $labels (last . | default dict) (dict "app.kubernetes.io/version" $root.Chart.AppVersion) | include "gpumeter.block" -}}
{{- end }}

{{- /* Takes the same. */ -}}
{{- define "gpumeter.metadata" -}}
name: {{ include "gpumeter.name" (first .) | quote }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "gpumeter.labels" . | nindent 2 }}
{{- end }}

{{- /* Takes a value that is true, false or auto, and what auto is. Empty for false. */ -}}
{{- define "gpumeter.isOn" -}}
{{- if eq (first . | toString) "auto" | ternary (last .) (first .) }}true{{ end -}}
{{- end }}

{{- define "gpumeter.hasServiceMonitor" -}}
{{- $known := .Capabilities.APIVersions.Has "monitoring.coreos.com/v1/ServiceMonitor" -}}
{{- include "gpumeter.isOn" (list .Values.serviceMonitor.enabled $known) -}}
{{- end }}
