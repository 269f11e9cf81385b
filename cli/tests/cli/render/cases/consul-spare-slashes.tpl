{{ key "/app/name" }} {{ key "app//name" }} {{ key "//app/name@dc1" }} {{ keyExists "app/name/" }}
{{ range tree "/" }}{{ if eq .Path "app/port" }}{{ .Key }}{{ end }}{{ end }}
{{ range tree "//app/p" }}{{ .Key }} {{ end }}
{{ range tree "app//p" }}{{ .Key }} {{ end }}
