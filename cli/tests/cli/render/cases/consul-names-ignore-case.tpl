{{ range service "WEB" }}{{ .ID }}:{{ .Name }} {{ end }}
{{ range service "PROD.web" }}{{ .ID }} {{ end }}
{{ with node "BIRCH" }}{{ with .Node }}{{ .Node }}{{ end }}{{ end }}
