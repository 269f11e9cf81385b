{{ range $service := . -}}
{{ $variable := .Name | regexReplaceAll "[^a-zA-Z0-9]+" "_" | toUpper -}}
{{ range .Instances -}}
{{ if regexMatch `^v[12]\.\d+\.\d+$` .Meta.version -}}
{{ $variable }}_{{ regexReplaceAll `^node-(\d+)\..*$` "$1" .Node }}={{ .Address | regexReplaceAll `\.` "-" }}
{{- range .Tags }}{{ if regexMatch "^(urlprefix|route)-" . }} {{ regexReplaceAll "^[a-z]+-" "" . }}{{ end }}{{ end }}
{{ end -}}
{{ end -}}
{{ end -}}
