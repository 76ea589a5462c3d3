# On a real cluster, readiness is probed for the container's whole life. After failureThreshold failures the pod is unready,
# and nothing is restarted (pkg/kubelet/prober/worker.go).
apiVersion: lockstep/v1
kind: Scenario
name: readiness-probe-starts-failing
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: tiring}
      spec:
        containers:
          - name: main
            image: busybox
            command: [sh, -c, "touch /tmp/fit; sleep 20; rm /tmp/fit; sleep 3600"]
            readinessProbe:
              exec: {command: [cat, /tmp/fit]}
              periodSeconds: 2
              failureThreshold: 2
  - await: {object: pod/tiring, condition: Ready, within: 15s}
  - name: unready
    await: {object: pod/tiring, condition: Ready=False, reason: ContainersNotReady, notBefore: 15s, within: 40s}
  - keep:
      object: pod/tiring
      match: {status: {phase: Running, containerStatuses: [{name: main, ready: false, restartCount: 0}]}}
      for: 30s
