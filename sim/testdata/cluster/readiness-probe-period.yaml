# On a real cluster, a container is ready after successThreshold good probes in a row, which come periodSeconds apart once the
# initial delay is over (pkg/kubelet/prober/worker.go). Here that takes from 45s to about 65s.
apiVersion: lockstep/v1
kind: Scenario
name: readiness-probe-period
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: careful}
      spec:
        containers:
          - name: main
            image: app
            readinessProbe:
              exec: {command: ["true"]}
              initialDelaySeconds: 5
              periodSeconds: 20
              successThreshold: 3
  - await: {object: pod/careful, match: {status: {phase: Running}}, within: 30s}
  - name: ready-after-three-probes
    await: {object: pod/careful, condition: Ready, notBefore: 30s, within: 90s}
