# On a real cluster, the runtime runs the command as given (pkg/kubelet/kuberuntime/kuberuntime_container.go). This script, in
# the style of the documentation's probe examples, ends with 0 after 50s.
apiVersion: lockstep/v1
kind: Scenario
name: shell-file-commands
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: marker}
      spec:
        restartPolicy: Never
        containers:
          - name: main
            image: busybox
            args: [/bin/sh, -c, "touch /tmp/mark; sleep 20; rm -f /tmp/mark; sleep 30"]
  - name: ends
    await: {object: pod/marker, match: {status: {phase: Succeeded}}, notBefore: 50s, within: 70s}
