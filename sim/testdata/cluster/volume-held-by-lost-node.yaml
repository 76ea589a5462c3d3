apiVersion: lockstep/v1
kind: Scenario
name: volume-held-by-lost-node
description: A lost node holds its ReadWriteOnce volume.
source: https://github.com/kubernetes/kubernetes/issues/65392
steps:
  - apply:
      - apiVersion: storage.k8s.io/v1
        kind: CSIDriver
        metadata: {name: disk.example.com}
        spec: {attachRequired: true}
      - apiVersion: v1
        kind: PersistentVolume
        metadata: {name: disk}
        spec:
          storageClassName: ""
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteOnce]
          csi: {driver: disk.example.com, volumeHandle: disk-1}
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: books}
        spec: {storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: books}
        spec:
          selector: {matchLabels: {app: books}}
          template:
            metadata: {labels: {app: books}}
            spec:
              affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-0]}]}}]}}
              volumes: [{name: data, persistentVolumeClaim: {claimName: books}}]
              containers: [{name: main, image: books, volumeMounts: [{name: data, mountPath: /data}]}]
  - await: {object: pods, condition: Ready, as: old, within: 1m}
  - name: attached
    await: {object: volumeattachments, match: {status: {attached: true}}, within: 30s}
  - node: {name: node-0, state: down}
  - await: {object: pods, count: 2, within: 7m}
  - name: new-pod-waits
    keep: {object: pods, where: self.metadata.uid != old.metadata.uid, match: {status: {phase: Pending}}, for: 5m}
  - expect: {object: events, where: self.reason == "FailedAttachVolume"}
