# The cluster has two built-in kinds of this name.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: events.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Event, plural: events}
  versions:
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns: [{name: Size, type: integer, jsonPath: .spec.size, priority: 0}]
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            required: []
            properties:
              size: {type: integer, default: 3}
              note: {type: string, description: ""}
              guests:
                type: array
                items:
                  type: object
                  nullable: false
                  properties: {name: {type: string}, seated: {type: boolean, default: false}}
