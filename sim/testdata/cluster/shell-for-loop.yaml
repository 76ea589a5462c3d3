# On a real cluster, the runtime runs the command as given (pkg/kubelet/kuberuntime/kuberuntime_container.go). Four rounds of
# 5s end with 0, and the Job completes.
apiVersion: lockstep/v1
kind: Scenario
name: shell-for-loop
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: rounds}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers:
              - name: main
                image: busybox
                command: [sh, -c, "for n in 4 3 2 1; do echo $n left; sleep 5; done"]
  - name: complete
    await: {object: job/rounds, condition: Complete, notBefore: 20s, within: 40s}
