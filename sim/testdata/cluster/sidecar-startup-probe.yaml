# On a real cluster, a container has not "started" until its startup probe passes (pkg/kubelet/prober/prober_manager.go), and
# the containers after a sidecar wait for that (pkg/kubelet/kuberuntime/kuberuntime_container.go).
apiVersion: lockstep/v1
kind: Scenario
name: sidecar-startup-probe
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: meshed}
      spec:
        initContainers:
          - name: proxy
            image: proxy
            restartPolicy: Always
            startupProbe: {exec: {command: ["true"]}, initialDelaySeconds: 20, periodSeconds: 1}
        containers: [{name: main, image: app}]
  - await: {object: pod/meshed, cel: "has(self.status.initContainerStatuses[0].state.running)", within: 30s}
  - name: main-waits
    keep:
      object: pod/meshed
      match:
        status:
          phase: Pending
          initContainerStatuses: [{name: proxy, started: false}]
          containerStatuses: [{state: {waiting: {reason: PodInitializing}}}]
      for: 15s
  - await: {object: pod/meshed, condition: Ready, within: 30s}
