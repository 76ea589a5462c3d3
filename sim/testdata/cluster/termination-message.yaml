# On a real cluster, what a container writes to /dev/termination-log becomes the message of its terminated state
# (pkg/kubelet/kuberuntime/kuberuntime_container.go). Workflow controllers read results from it.
apiVersion: lockstep/v1
kind: Scenario
name: termination-message
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: check}
      spec:
        restartPolicy: Never
        containers:
          - name: main
            image: busybox
            command: [sh, -c, "sleep 3; echo schema too old > /dev/termination-log; exit 4"]
  - await: {object: pod/check, match: {status: {containerStatuses: [{state: {terminated: {exitCode: 4}}}]}}, within: 30s}
  - name: has-message
    expect:
      object: pod/check
      match: {status: {containerStatuses: [{state: {terminated: {message: "schema too old\n"}}}]}}
