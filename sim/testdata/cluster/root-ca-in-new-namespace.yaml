# On a real cluster, every namespace gets a ConfigMap kube-root-ca.crt, which is put back if it is deleted
# (pkg/controller/certificates/rootcacertpublisher/publisher.go).
apiVersion: lockstep/v1
kind: Scenario
name: root-ca-in-new-namespace
steps:
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: team}}
  - name: published
    await:
      object: configmap/kube-root-ca.crt
      namespace: team
      cel: self.data["ca.crt"].contains("BEGIN CERTIFICATE")
      as: first
      within: 30s
  - delete: {object: $first}
  - await: {object: configmap/kube-root-ca.crt, namespace: team, cel: self.metadata.uid != first.metadata.uid, within: 30s}
