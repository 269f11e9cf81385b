# Replaces a certificate and its key together, and only if they match. From this folder:
#
#   openssl req -x509 -newkey ed25519 -nodes -subj /CN=example -keyout new.key -out new.crt
#   liveconf render -once -config bundle.hcl

template {
  bundle      = "tls"
  contents    = "{{ file `new.crt` }}"
  destination = "out/tls.crt"
  command     = "echo reloading"

  check_command = <<-END
  cd "$LIVECONF_CANDIDATE_DIR" &&
    test "$(openssl x509 -noout -pubkey -in tls.crt)" = "$(openssl pkey -pubout -in tls.key)"
  END
}

template {
  bundle      = "tls"
  contents    = "{{ file `new.key` }}"
  destination = "out/tls.key"
  perms       = "0600"
}
