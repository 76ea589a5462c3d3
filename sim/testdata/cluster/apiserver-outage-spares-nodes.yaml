# On a real cluster, without an API server, kube-controller-manager loses its Lease and exits
# (cmd/kube-controller-manager/app/controllermanager.go). Its successor gives each node a fresh grace period
# (pkg/controller/nodelifecycle/node_lifecycle_controller.go), within which the kubelets renew their Leases.
apiVersion: lockstep/v1
kind: Scenario
name: apiserver-outage-spares-nodes
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: app}
      spec:
        containers: [{name: main, image: app}]
  - await: {object: pod/app, condition: Ready, within: 30s}
  - sleep: 5s
  - kill: kube-apiserver
  - sleep: 60s
  - start: kube-apiserver
  - keep: {object: pod/app, condition: Ready, for: 2m}
never:
  - {name: node-unknown, object: nodes, condition: Ready=Unknown}
