{{ with index . 0 -}}
[upstream]
name = "{{ .Name }}"
{{- with index .Instances 0 }}
url = "http://{{ .Address }}:{{ .Port }}"
{{- end }}
{{ if gt (len .Instances) 1 }}balance = true{{ else }}balance = false{{ end }}
{{ end -}}
