{{ range nomadServices }}{{ .Name }}{{ .Tags }} {{ end }}{{ nomadServices "@eu" | toJSON }}
{{ nomadService "web" | toJSON }}
{{ range nomadService "web" }}{{ . }} {{ .Address }}:{{ .Port }} {{ .Tags | join "," }};{{ end }}
{{ range nomadService "v1.2.web@eu" }}{{ .ID }};{{ end }}
{{ range nomadService 2 "a&b" "web" }}{{ .ID }};{{ end }} {{ range nomadService 2 "a&b" "v1.2.web" }}{{ .ID }};{{ end }}
{{ nomadService "none" | toJSON }} {{ nomadService "none.web" | toJSON }} {{ nomadServices "@empty" | toJSON }}
{{ range $tag, $all := nomadService "web" | byTag }}{{ $tag }}:{{ len $all }} {{ end }}
{{ range $tag, $all := nomadServices | byTag }}{{ $tag }}:{{ range $all }}{{ .Name }}{{ end }} {{ end }}
{{ range $port, $all := nomadService "web" | byPort }}{{ $port }}:{{ len $all }} {{ end }}
{{ printf "%T %T" nomadServices (nomadService "web") }}
{{ nomadService "v1.2.web" | toYAML }}
