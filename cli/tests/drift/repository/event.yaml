apiVersion: example.com/v1
kind: Event
metadata: {name: launch, namespace: shop}
spec: {guests: [{name: ada}]}
