# Where traffic enters the mesh.
apiVersion: networking.istio.io/v1
kind: Gateway
metadata:
  name: storefront
  namespace: shop
spec:
  selector:
    istio: ingressgateway
  servers:
    - port: {name: https, number: 443, protocol: HTTPS}
      hosts: [shop.example.com]
      tls:
        mode: SIMPLE
        credentialName: storefront-certificate
