# On a real cluster, a Secret of the type service-account-token is filled with a token, the namespace and the cluster's CA
# (pkg/controller/serviceaccount/tokens_controller.go).
apiVersion: lockstep/v1
kind: Scenario
name: service-account-token-secret
steps:
  - apply:
      - {apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}
      - apiVersion: v1
        kind: Secret
        metadata:
          name: deployer-token
          annotations: {kubernetes.io/service-account.name: deployer}
        type: kubernetes.io/service-account-token
  - name: filled
    await:
      object: secret/deployer-token
      cel: 'has(self.data) && ["token", "namespace", "ca.crt"].all(key, key in self.data && self.data[key] != "")'
      within: 30s
