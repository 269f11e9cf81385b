# Edit this while an example runs.
greeting: hello
status: 200
services:
  - {name: cart, port: 7001}
  - {name: search, port: 7002}
  - {name: shop, port: 7003}
  - {name: users, port: 7004}
