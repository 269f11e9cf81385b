{{ range . -}}
upstream {{ .Name }} {
{{- range $i, $instance := .Instances }}
  server {{ printf "%s:%d" .Address .Port }} weight={{ .Weight }}{{ if $i }} backup{{ end }};
{{- else }}
  server 127.0.0.1:65535; # no instance
{{- end }}
}
{{ end -}}
