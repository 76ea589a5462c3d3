# On a real cluster, an init container that loops until a Service's name resolves holds the pod back until that Service exists
# (pkg/kubelet/kuberuntime/kuberuntime_container.go, and the documentation's page on init containers). This
# presumes cluster DNS, which may remember a miss for 30s.
apiVersion: lockstep/v1
kind: Scenario
name: shell-until-service-exists
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: app}
      spec:
        initContainers:
          - name: wait
            image: busybox:1.28
            command: [sh, -c, "until nslookup ledger.default.svc.cluster.local; do echo not yet; sleep 3; done"]
        containers: [{name: main, image: app}]
  - sleep: 10s
  - name: held
    keep: {object: pod/app, condition: Initialized=False, match: {status: {phase: Pending}}, for: 30s}
  - apply: {apiVersion: v1, kind: Service, metadata: {name: ledger}, spec: {ports: [{port: 443}]}}
  - await: {object: pod/app, condition: Ready, within: 1m}
