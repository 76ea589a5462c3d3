# On a real cluster, sleep has no handler for SIGTERM, and Linux drops such a signal for PID 1 (pid_namespaces(7)). The pod
# lasts its whole grace period, and is then killed with 137 (pkg/kubelet/kuberuntime/kuberuntime_container.go).
apiVersion: lockstep/v1
kind: Scenario
name: sleep-ignores-sigterm
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: idle, finalizers: [example.com/keep]}
      spec:
        containers: [{name: main, image: busybox, command: [sleep, "3600"]}]
  - await: {object: pod/idle, condition: Ready, within: 30s}
  - delete: {object: pod/idle}
  - name: lasts-its-grace-period
    await: {object: pod/idle, match: {status: {phase: Failed}}, notBefore: 28s, within: 40s}
  - expect: {object: pod/idle, match: {status: {containerStatuses: [{state: {terminated: {exitCode: 137}}}]}}}
