apiVersion: v1
kind: ServiceAccount
metadata: {namespace: podgate, name: podgate}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: podgate}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods/status], verbs: [patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: podgate}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: podgate}
subjects:
  - {kind: ServiceAccount, namespace: podgate, name: podgate}
