{{ define "health" -}}
{{ if eq .Status "passing" }}check inter 2s{{ else if eq .Status "warning" }}check backup{{ else }}disabled{{ end }}
{{- end -}}
global
    maxconn 50000

frontend http
    bind *:80
{{- range . }}
    use_backend {{ .Name }} if { hdr(host) -i {{ .Name }}.example.com }
{{- end }}
{{ range $service := . }}
backend {{ .Name }}
    balance {{ if gt (len .Instances) 2 }}leastconn{{ else }}roundrobin{{ end }}
{{- range $i, $instance := .Instances }}
    # {{ .Node }} in {{ .Meta.zone }}, version {{ index .Meta "version" }}:{{ range .Tags }} {{ . }}{{ end }}
    server {{ printf "%s-%d" $service.Name $i }} {{ .Address }}:{{ .Port }} weight {{ .Weight }} {{ template "health" . }}
    {{- if and .Meta.protocol (ne .Meta.protocol "http") }} proto {{ .Meta.protocol }}{{ end }}
{{- end }}
{{ end -}}
