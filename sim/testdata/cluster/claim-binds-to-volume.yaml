# On a real cluster, a claim is bound to a free volume that fits it, and the pod that mounts it then runs
# (pkg/controller/volume/persistentvolume/pv_controller.go). No provisioner is needed.
apiVersion: lockstep/v1
kind: Scenario
name: claim-binds-to-volume
steps:
  - apply:
      - apiVersion: v1
        kind: PersistentVolume
        metadata: {name: disk}
        spec:
          storageClassName: by-hand
          capacity: {storage: 5Gi}
          accessModes: [ReadWriteOnce]
          hostPath: {path: /srv/disk}
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec:
          storageClassName: by-hand
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 2Gi}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: reader}
        spec:
          containers: [{name: main, image: reader, volumeMounts: [{name: data, mountPath: /data}]}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
  - name: bound
    await:
      object: pvc/data
      match: {spec: {volumeName: disk}, status: {phase: Bound, capacity: {storage: 5Gi}}}
      within: 1m
  - await: {object: pod/reader, condition: Ready, within: 1m}
