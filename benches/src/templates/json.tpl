{{- range $service := . -}}
  {{- range .Instances -}}
    {{- $key := printf "%s/%s" $service.Name .Node -}}
    {{- scratch.MapSet $key "address" .Address -}}
    {{- scratch.MapSet $key "port" .Port -}}
    {{- scratch.MapSet $key "healthy" (eq .Status "passing") -}}
    {{- scratch.MapSet $key "tags" .Tags -}}
    {{- scratch.MapSet $key "labels" .Meta -}}
    {{- scratch.MapSet $service.Name .Node (scratch.Get $key) -}}
  {{- end -}}
  {{- scratch.MapSet "document" .Name (scratch.Get .Name) -}}
{{- end -}}
{{ scratch.Get "document" | toJSONPretty }}
