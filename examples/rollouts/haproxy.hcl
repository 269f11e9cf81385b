# Runs HAProxy on 127.0.0.1:8080. From this folder:
#
#   liveconf render -config haproxy.hcl
#
# Change `greeting` in site.yaml, and it is served. Set `status` to 9999, and HAProxy never hears of it.

template {
  destination   = "out/haproxy.cfg"
  check_command = "haproxy -c -f $LIVECONF_CANDIDATE"

  contents = <<-END
  {{- $site := file "site.yaml" | parseYAML -}}
  defaults
      mode http
      timeout client 10s
      timeout connect 1s
      timeout server 10s

  frontend site
      bind 127.0.0.1:{{ envOrDefault "PORT" "8080" }}
      http-request return status {{ $site.status }} content-type text/plain string {{ $site.greeting }}
  END
}

exec {
  command       = ["haproxy", "-W", "-db", "-f", "out/haproxy.cfg"]
  reload_signal = "SIGUSR2"
  kill_signal   = "SIGTERM"
}
