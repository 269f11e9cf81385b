# HAProxy, with a sidecar that keeps its config in step with Consul. docs/deploying.md explains it.
apiVersion: v1
kind: ConfigMap
metadata: {name: proxy}
data:
  render.hcl: |
    template {
      destination   = "/run/proxy/haproxy.cfg"
      check_command = "haproxy -c -f $LIVECONF_CANDIDATE"
      # The first render comes before HAProxy starts.
      command       = "test ! -e /run/proxy/haproxy.pid || kill -USR2 $(cat /run/proxy/haproxy.pid)"

      contents = <<END
    defaults
        mode http
        timeout connect 5s
        timeout client 30s
        timeout server 30s

    frontend public
        bind :8080
        default_backend web

    backend web
    {{- range $index, $web := service "web" }}
        server web{{ $index }} {{ $web.Address }}:{{ $web.Port }}
    {{- end }}
    END
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: proxy}
spec:
  selector:
    matchLabels: {app: proxy}
  template:
    metadata:
      labels: {app: proxy}
    spec:
      # These two let the sidecar signal HAProxy.
      shareProcessNamespace: true
      securityContext: {runAsNonRoot: true, runAsUser: 99, runAsGroup: 99, fsGroup: 99}
      automountServiceAccountToken: false
      initContainers:
      - name: liveconf
        image: haproxy-liveconf:local
        restartPolicy: Always
        command: [liveconf]
        args: [render, -config, /etc/liveconf.d, -state-dir, /run/proxy/state, -status-addr, "0.0.0.0:9902"]
        env:
        - {name: CONSUL_HTTP_ADDR, value: "consul-server.consul:8500"}
        # HAProxy starts once this passes, so it never sees a missing file.
        startupProbe:
          httpGet: {path: /readyz, port: 9902}
          periodSeconds: 1
          failureThreshold: 600
        livenessProbe:
          httpGet: {path: /healthz, port: 9902}
          timeoutSeconds: 10
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: config, mountPath: /etc/liveconf.d, readOnly: true}
        - {name: rendered, mountPath: /run/proxy}
      containers:
      - name: haproxy
        image: haproxy-liveconf:local
        command: [haproxy, -W, -db, -f, /run/proxy/haproxy.cfg, -p, /run/proxy/haproxy.pid]
        ports:
        - {name: http, containerPort: 8080}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: rendered, mountPath: /run/proxy}
      volumes:
      - {name: config, configMap: {name: proxy}}
      - {name: rendered, emptyDir: {medium: Memory}}
