apiVersion: lockstep/v1
kind: Scenario
name: volume-life
description: A provisioned volume keeps its files between pods, grows with its claim, and goes with it. A step may bring its own class named standard.
steps:
  - apply:
      - apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: standard}
        provisioner: disks.example.com
        allowVolumeExpansion: true
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: data}
        spec: {storageClassName: standard, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: second-try}
        spec:
          template:
            spec:
              restartPolicy: Never
              volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
              containers:
                - name: main
                  image: busybox
                  volumeMounts: [{name: data, mountPath: /data}]
                  command: [sh, -c, "test -f /data/tried || { touch /data/tried; exit 1; }"]
  - await: {object: job/second-try, condition: Complete, match: {status: {failed: 1}}, within: 1m}
  - patch: {object: pvc/data, merge: {spec: {resources: {requests: {storage: 2Gi}}}}}
  - await: {object: pvc/data, match: {status: {capacity: {storage: 2Gi}}}, within: 10s}
  - expect: {object: pv, match: {spec: {capacity: {storage: 2Gi}}}, count: 1}
  - delete: {object: job/second-try}
  - delete: {object: pvc/data}
  - await: {object: pv, count: 0, within: 30s}
