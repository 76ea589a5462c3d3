# On a real cluster, a kubelet reports its root file system as ephemeral-storage (pkg/kubelet/nodestatus/setters.go), so a
# pod that asks for a little is scheduled. Many charts ask for some by default.
apiVersion: lockstep/v1
kind: Scenario
name: ephemeral-storage-request
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: app}
      spec:
        containers:
          - name: main
            image: app
            resources:
              requests: {cpu: 100m, ephemeral-storage: 50Mi}
              limits: {ephemeral-storage: 2Gi}
  - name: runs
    await: {object: pod/app, condition: Ready, within: 30s}
  - expect: {object: nodes, cel: '"ephemeral-storage" in self.status.capacity && "ephemeral-storage" in self.status.allocatable'}
