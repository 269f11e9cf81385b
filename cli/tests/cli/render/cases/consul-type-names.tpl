{{ printf "%T %T %T %T" (ls "app") (service "web") services nodes }}
{{ printf "%T %T" datacenters caRoots }}
{{ with node "birch" }}{{ printf "%T %T %T" . .Node .Services }}{{ end }}
{{ with caLeaf "web" }}{{ printf "%T %T %T" . .ValidAfter .CreateIndex }}{{ end }}
{{ range service "canary.web" }}{{ printf "%T %T %T" .Checks .Weights .ServiceTaggedAddresses }}
{{ range .Checks }}{{ printf "%T %T %T %#v" . .Definition.Interval .ServiceTags .Definition }}
{{ toJSON . | regexReplaceAll `Index":\d+` `Index":0` }}
{{ end }}{{ end }}
