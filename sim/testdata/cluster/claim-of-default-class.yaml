# On a real cluster, a claim without a class gets the default one, whose provisioner makes a volume, and the two are bound
# (pkg/controller/volume/persistentvolume/pv_controller.go). This presumes that the class's driver is installed.
apiVersion: lockstep/v1
kind: Scenario
name: claim-of-default-class
steps:
  - apply:
      apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata:
        name: usual
        annotations: {storageclass.kubernetes.io/is-default-class: "true"}
      provisioner: disks.example.com
  - sleep: 2s
  - apply:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec:
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 1Gi}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: writer}
        spec:
          containers: [{name: main, image: writer, volumeMounts: [{name: data, mountPath: /data}]}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
  - expect: {object: pvc/data, match: {spec: {storageClassName: usual}}}
  - name: bound
    await: {object: pvc/data, match: {status: {phase: Bound}}, within: 1m}
  - await: {object: pod/writer, condition: Ready, within: 1m}
