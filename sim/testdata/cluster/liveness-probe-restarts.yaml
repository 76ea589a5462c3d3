# On a real cluster, after failureThreshold failed liveness probes in a row, the container is killed and started again
# (pkg/kubelet/prober/worker.go, pkg/kubelet/kuberuntime/kuberuntime_manager.go).
apiVersion: lockstep/v1
kind: Scenario
name: liveness-probe-restarts
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: stuck}
      spec:
        terminationGracePeriodSeconds: 2
        containers:
          - name: main
            image: app
            livenessProbe:
              exec: {command: ["false"]}
              initialDelaySeconds: 10
              periodSeconds: 5
              failureThreshold: 3
  - await: {object: pod/stuck, condition: Ready, within: 30s}
  - name: restarted
    await: {object: pod/stuck, match: {status: {containerStatuses: [{restartCount: 1}]}}, notBefore: 15s, within: 45s}
