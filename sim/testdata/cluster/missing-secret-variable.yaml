# On a real cluster, a variable from a Secret that does not exist keeps the container waiting with
# CreateContainerConfigError until it does (pkg/kubelet/kubelet_pods.go).
apiVersion: lockstep/v1
kind: Scenario
name: missing-secret-variable
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: app}
      spec:
        containers:
          - name: main
            image: app
            env: [{name: DB_USER, valueFrom: {secretKeyRef: {name: database, key: user}}}]
  - name: held
    await:
      object: pod/app
      match: {status: {phase: Pending, containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError}}}]}}
      within: 30s
  - keep: {object: pod/app, match: {status: {phase: Pending}}, for: 30s}
  - apply: {apiVersion: v1, kind: Secret, metadata: {name: database}, stringData: {user: app}}
  - await: {object: pod/app, condition: Ready, match: {status: {containerStatuses: [{restartCount: 0}]}}, within: 2m}
