apiVersion: lockstep/v1
kind: Scenario
name: pasted-bound-claim
description: A pasted claim forgets the volume of its old cluster.
steps:
  - apply:
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata:
          name: files
          namespace: default
          uid: 22222222-0000-4000-8000-000000000001
          resourceVersion: "5512"
          creationTimestamp: "2025-11-21T03:28:00Z"
          finalizers: [kubernetes.io/pvc-protection]
          annotations:
            pv.kubernetes.io/bind-completed: "yes"
            pv.kubernetes.io/bound-by-controller: "yes"
            volume.kubernetes.io/selected-node: pool-a-w272
            volume.kubernetes.io/storage-provisioner: disk.example.com
        spec:
          accessModes: [ReadWriteOnce]
          resources: {requests: {storage: 1Gi}}
          storageClassName: standard
          volumeMode: Filesystem
          volumeName: pvc-22222222-0000-4000-8000-000000000001
        status: {phase: Bound, accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: reader}
        spec:
          volumes: [{name: files, persistentVolumeClaim: {claimName: files}}]
          containers: [{name: main, image: reader, volumeMounts: [{name: files, mountPath: /files}]}]
  - await: {object: pod/reader, condition: Ready, within: 1m}
