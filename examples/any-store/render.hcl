# Lists the routes of examples/config, and follows every edit there. From the project's top folder:
#
#   liveconf render -dry -config examples/any-store/render.hcl
#
# To read a cluster instead, add -source mesh=k8s://

source "mesh" {
  url = "fs://examples/config"
}

template {
  destination = "routes.txt"

  contents = <<-END
  {{ range resources "mesh" "VirtualService" "shop" "app=web" -}}
  {{ .metadata.name }}:{{ range (index .spec.http 0).route }} {{ .destination.subset }}={{ .weight }}{{ end }}
  {{ end -}}
  {{ with resource "mesh" "web.DestinationRule.shop" }}{{ len .spec.subsets }} subsets{{ end }}
  END
}
