apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: stalls.market.example}
spec:
  group: market.example
  scope: Namespaced
  names: {kind: Stall, plural: stalls}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [goods]
              properties:
                goods: {type: string, enum: [apples, pears]}
                size: {type: integer, default: 1}
                restock: {type: string}
            status:
              type: object
              properties:
                observedGeneration: {type: integer}
                seen: {type: string}
                conditions: {type: array, items: {type: object, properties: {type: {type: string}, status: {type: string}}}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: market}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: stall, namespace: market}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: stall}
rules:
  - {apiGroups: [market.example], resources: [stalls], verbs: [list, watch]}
  - {apiGroups: [market.example], resources: [stalls/status], verbs: [patch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, watch, create, patch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [watch, create, patch]}
  - {apiGroups: [""], resources: [secrets], verbs: [delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: stall}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: stall}
subjects: [{kind: ServiceAccount, name: stall, namespace: market}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: stall, namespace: market}
spec:
  selector: {matchLabels: {app: stall}}
  template:
    metadata: {labels: {app: stall}}
    spec:
      serviceAccountName: stall
      containers: [{name: manager, image: "example.com/stall:dev", env: [{name: BUGS, value: none}]}]
