apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: cart
  namespace: shop
  labels: {app: cart}
spec:
  hosts: [cart]
  http:
    - route:
        - destination: {host: cart}
      retries:
        attempts: 3
        perTryTimeout: 500ms
        retryOn: connect-failure,reset
