# One template renders, and the other waits for a key. From this folder:
#
#   liveconf render -config status.hcl -source consul=fs://fixtures &
#   liveconf status
#
# Add `app/motd: hello` to fixtures/kv.yaml, and it becomes ready.

status_addr = "127.0.0.1:9902"
log_format  = "json"

template {
  contents    = "listen {{ key `app/port` }};\n"
  destination = "out/listen.conf"
  command     = "true"
}

template {
  contents    = "{{ key `app/motd` }}\n"
  destination = "out/motd"
}
