# On a real cluster, each replica gets a claim (pkg/controller/statefulset/stateful_pod_control.go), which is provisioned
# and bound (pkg/controller/volume/persistentvolume/pv_controller.go). Like most charts, this names no class,
# and presumes a default one with a provisioner, as kind, minikube and hosted clusters have.
apiVersion: lockstep/v1
kind: Scenario
name: statefulset-claim-templates
steps:
  - apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: store}
      spec:
        serviceName: store
        replicas: 2
        selector: {matchLabels: {app: store}}
        template:
          metadata: {labels: {app: store}}
          spec:
            containers: [{name: main, image: store, volumeMounts: [{name: data, mountPath: /data}]}]
        volumeClaimTemplates:
          - metadata: {name: data}
            spec:
              accessModes: [ReadWriteOnce]
              resources: {requests: {storage: 8Gi}}
  - await: {object: pvc/data-store-0, within: 10s}
  - name: both-ready
    await: {object: statefulset/store, match: {status: {readyReplicas: 2}}, within: 2m}
  - expect: {object: pvc, match: {status: {phase: Bound}}, count: 2}
