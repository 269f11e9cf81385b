{{ with nomadVar "app/db" -}}
{{ . }} {{ .user }} {{ .user.Key }} {{ .user.Value | toUpper }} {{ .user.String }}
{{ .Keys }} {{ .Values }} {{ .Tuples }} {{ .ItemsMap }}
{{ range .Tuples }}{{ .K }}={{ .V }};{{ end }} {{ range $k, $v := . }}{{ $k }}={{ $v }};{{ end }}
{{ toJSON . }} {{ toJSON .Tuples }} {{ toJSON .ItemsMap }} {{ toUnescapedJSON . }}
{{ toYAML . }}
{{ toYAML .ItemsMap }}
{{ toTOML .ItemsMap }}
[{{ .missing }}] {{ if .missing }}true{{ end }} [{{ .missing.Value }}] {{ index . "Keys" }} {{ len . }}
{{ .Metadata }} {{ .Metadata.Namespace }} {{ .user.Metadata.Path }} {{ .Parent.Path }} {{ .Parent.Metadata }}
{{ .user.Parent.Items.note.Parent.Items.user }} {{ printf "%s %q %v %8s|" .user .user .user .user }}
{{ printf "%T %T %T %T %T %T" .user .Tuples .Metadata .Parent .Metadata.CreateTime .Metadata.CreateTime.Time }}
{{- end }}
{{ nomadVar " /app//db/ " }} {{ nomadVar "app/db@shop" }} {{ nomadVar "app/db@shop.global" }}
{{ nomadVarExists "app/db" }} {{ nomadVarExists "app/none" }} {{ nomadVarExists "app/db@none" }} {{ nomadVarExists "" }}
{{ nomadVarList }} {{ nomadVarList "app/" }} {{ nomadVarList "/app" }} {{ nomadVarListSafe "@shop" }}
{{ range nomadVarList "@*" }}{{ .Namespace }}:{{ .Path }} {{ end }}{{ printf "%T" nomadVarList }}
{{ nomadVarList "none" }} {{ nomadVarList "none" | toJSON }}
