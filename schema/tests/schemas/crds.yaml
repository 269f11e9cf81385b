kind: Namespace
metadata: {name: skipped}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: routes.acme.io}
spec:
  group: acme.io
  names: {kind: Route}
  versions:
  - {name: v0, served: false}
  - {name: v2, served: true}
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: [mode]
            properties:
              mode: {type: string, enum: [fast, safe], default: safe}
              port: {x-kubernetes-int-or-string: true}
              weight: {type: integer, format: int32, minimum: 0, exclusiveMinimum: true}
              notes: {type: array, items: {type: string, nullable: true, pattern: '(?i)^a'}}
              open:
                type: object
                x-kubernetes-preserve-unknown-fields: true
                properties: {closed: {type: object}}
              template: {type: object, x-kubernetes-embedded-resource: true}
              backends:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                items: {type: object, additionalProperties: {type: string}}
---
kind: List
items:
- apiVersion: apiextensions.k8s.io/v1beta1
  kind: CustomResourceDefinition
  metadata: {name: olds.acme.io}
  spec:
    group: acme.io
    version: v1
    names: {kind: Old}
    validation: {openAPIV3Schema: {required: [spec]}}
