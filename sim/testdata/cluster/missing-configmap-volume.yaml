# On a real cluster, a volume from a ConfigMap that does not exist cannot be mounted (pkg/volume/configmap/configmap.go), so
# the pod is held in ContainerCreating. The mount is retried with a back-off of up to about 2m.
apiVersion: lockstep/v1
kind: Scenario
name: missing-configmap-volume
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: app}
      spec:
        containers: [{name: main, image: app, volumeMounts: [{name: settings, mountPath: /etc/app}]}]
        volumes: [{name: settings, configMap: {name: settings}}]
  - sleep: 10s
  - name: held
    keep:
      object: pod/app
      match: {status: {phase: Pending, containerStatuses: [{state: {waiting: {reason: ContainerCreating}}}]}}
      for: 30s
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: fast}}
  - await: {object: pod/app, condition: Ready, within: 3m}
