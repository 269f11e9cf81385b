# A request goes to the route with the longest prefix, and to that route's backends in turn.
kind: route
metadata:
  name: site
spec:
  prefix: /
  backends:
    - {host: web, port: 80}
---
kind: route
metadata:
  name: api
spec:
  prefix: /api/
  backends:
    - {host: api-1, port: 8080}
    - {host: api-2, port: 8080}
