# Writes a file for each service of site.yaml. From this folder:
#
#   liveconf render -config many.hcl -log-level info
#
# Remove one service, and its file goes. Remove three at once, and all stay until you run
# `liveconf accept out/services`, or ten minutes have passed.

template {
  destination_dir = "out/services"
  max_shrink      = "50%"
  max_shrink_hold = "10m"

  contents = <<-END
  {{ range (file "site.yaml" | parseYAML).services }}
    {{ printf "upstream %s { server 127.0.0.1:%d; }\n" .name .port | emit (print .name ".conf") }}
  {{ end }}
  END
}
