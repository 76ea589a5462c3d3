# On a real cluster, starting a container includes its postStart hook (pkg/kubelet/kuberuntime/kuberuntime_container.go), so the
# pod is not reported Running or Ready until the hook has ended.
apiVersion: lockstep/v1
kind: Scenario
name: post-start-hook-delays
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: warm}
      spec:
        containers:
          - name: main
            image: app
            lifecycle:
              postStart: {exec: {command: [sh, -c, "sleep 20"]}}
  - name: ready-after-hook
    await: {object: pod/warm, condition: Ready, notBefore: 20s, within: 40s}
