# A canary release. Change the weights while `liveconf watch` runs.
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: web
  namespace: shop
  labels: {app: web}
spec:
  hosts: [shop.example.com]
  gateways: [storefront]
  http:
    - name: pages
      timeout: 5s
      route:
        - destination: {host: web, subset: stable}
          weight: 90
        - destination: {host: web, subset: canary}
          weight: 10
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: web
  namespace: shop
  labels: {app: web}
spec:
  host: web
  subsets:
    - name: stable
      labels: {version: v1}
    - name: canary
      labels: {version: v2}
