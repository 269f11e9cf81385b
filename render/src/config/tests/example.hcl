# Every block that consul-template's manual shows, in the forms that it shows.

reload_signal = "SIGHUP"
kill_signal = "SIGTERM"
max_stale = "10m"
block_query_wait = "45s"
log_level = "warn"
template_error_fatal = true
err_on_failed_lookup = true
pid_file = "/run/render.pid"

wait {
  min = "5s"
  max = "10s"
}

syslog {
  enabled = true
  facility = "LOCAL5"
}

log_file {
  path = "/var/log/render.log"
  log_rotate_bytes = 1024000
  log_rotate_duration = "3h"
  log_rotate_max_files = 10
}

consul {
  auth {
    enabled  = true
    username = "proxy"
    password = "open sesame"
  }
  address = "consul.internal:8501"
  namespace = ""
  token = ""
  token_file = ""
  retry {
    enabled = true
    attempts = 5
    backoff = "100ms"
    max_backoff = "2m"
  }
  transport {
    dial_keep_alive = "10s"
    dial_timeout = "11s"
    disable_keep_alives = true
    max_idle_conns_per_host = 50
    tls_handshake_timeout = "12s"
  }
  ssl {
    enabled = true
    verify = false
    cert = "/tls/client.pem"
    key  = "/tls/client.key"
    ca_cert = "/tls/ca.pem"
    ca_path = "tls/authorities/"
    server_name = "agent.dc1"
  }
}

vault {
  address = "https://vault.internal:8200"
  namespace = ""
  token = "wrapped"
  unwrap_token = true
  default_lease_duration = "60s"
  lease_renewal_threshold = 0.80
  renew_token = true
  retry {
    # As for Consul.
  }
  ssl {
    # As for Consul.
  }
}

nomad {
  address = "https://nomad.internal:4646"
  token = "reader"
  auth_username = ""
  auth_password = ""
  retry { attempts = 2 }
  transport {}
  ssl {}
}

deduplicate {
  enabled = true
  prefix = "render/shared/"
}

exec {
  command = ["/usr/sbin/proxy", "-db"]
  splay = "5s"
  env {
    pristine = false
    custom = ["PATH=$PATH:/opt/bin"]
    allowlist = ["CONSUL_*"]
    denylist = ["VAULT_*"]
  }
  reload_signal = ""
  kill_signal = "SIGINT"
  kill_timeout = "2s"
}

template {
  destination = "/etc/proxy.conf"
  contents = "{{ keyOrDefault \"proxy/limit@east\" \"5\" }}"
  create_dest_dirs = false
  user = 1000
  group = "proxy"
  exec {
    command = ["reload", "proxy"]
    timeout = "40s"
  }
  command = "unused"
  command_timeout = "60s"
  error_on_missing_key = true
  error_fatal = false
  perms = 0640
  backup = true
  left_delimiter  = "{{"
  right_delimiter = "}}"
  function_denylist = []
  sandbox_path = ""
  wait {
    min = "2s"
    max = "10s"
  }
}
