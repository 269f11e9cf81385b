name: shop
backends:
  - address: 192.0.2.10:3000
    weight: 3
  - address: 192.0.2.11:3000
