apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, labels: {app: web}, annotations: {}, creationTimestamp: null}
spec:
  minReadySeconds: 0
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, creationTimestamp: null}
    spec:
      serviceAccountName: web
      automountServiceAccountToken: false
      hostNetwork: false
      nodeSelector: {}
      tolerations: []
      initContainers:
      - {name: prepare, image: prepare, resources: {}}
      containers:
      - name: web
        image: web:1
        args: []
        ports: [{containerPort: 80}]
        securityContext: {runAsUser: 0}
        resources: {requests: {cpu: 0.5, memory: 1024Mi}, limits: {cpu: 2}}
        env:
        - {name: EMPTY, value: ""}
        - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
        - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
        livenessProbe: {httpGet: {port: 80}, initialDelaySeconds: 0}
        readinessProbe: {grpc: {port: 81}}
        volumeMounts: [{name: settings, mountPath: /settings, readOnly: false}]
      volumes:
      - {name: settings, configMap: {name: settings}}
      - {name: db, secret: {secretName: db}}
      - {name: cache, emptyDir: {}}
      - {name: host, hostPath: {path: /var/log}}
      - {name: token, projected: {sources: [{serviceAccountToken: {path: token}}]}}
      - name: scratch
        ephemeral:
          volumeClaimTemplate:
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
status: {}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: "db:latest"}]}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 0.5Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: shop}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {hostNetwork: true, containers: [{name: agent, image: "agent:1", ports: [{containerPort: 9}]}]}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate, namespace: shop}
spec:
  template:
    metadata: {labels: {app: migrate}}
    spec: {restartPolicy: Never, containers: [{name: migrate, image: "migrate:1"}]}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: report, namespace: shop}
spec:
  schedule: 0 0 * * *
  jobTemplate:
    spec:
      template:
        spec: {restartPolicy: Never, containers: [{name: report, image: "report:1"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: shell, namespace: shop}
spec:
  serviceAccountName: web
  containers: [{name: shell, image: shell, resources: {limits: {cpu: 1}}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web, namespace: shop}
spec:
  maxReplicas: 3
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: db, namespace: shop}
spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: db}}
