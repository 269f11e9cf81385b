{{- /* From the project's top folder: liveconf render -once -dry -template examples/templates/nginx.conf.tpl:nginx.conf */ -}}
{{- $site := file "examples/templates/site.yaml" | parseYAML -}}
upstream {{ $site.name }} {
{{- range $site.backends }}
    server {{ .address }} weight={{ .weight | sprig_default 1 }};
{{- end }}
}

server {
    listen {{ envOrDefault "PORT" "8080" }};
    location / {
        proxy_pass http://{{ $site.name }};
    }
}
