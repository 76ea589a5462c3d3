apiVersion: lockstep/v1
kind: Scenario
name: claims-cloned-and-attached
description: A clone has the files of its source, and a ReadWriteOnce claim serves one node.
steps:
  - apply:
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
      - {apiVersion: v1, kind: Pod, metadata: {name: first}, spec: {nodeSelector: {kubernetes.io/hostname: node-0}, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: c, image: busybox, command: [sh, -c, "echo x > /v/f; sleep 1d"], volumeMounts: [{name: v, mountPath: /v}]}]}}
  - await: {object: pod/first, condition: Ready, within: 1m}
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: second}, spec: {nodeSelector: {kubernetes.io/hostname: node-1}, volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], containers: [{name: c, image: app, volumeMounts: [{name: v, mountPath: /v}]}]}}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: copy}, spec: {accessModes: [ReadWriteOnce], dataSource: {kind: PersistentVolumeClaim, name: data}, resources: {requests: {storage: 1Gi}}}}
      - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: restored}, spec: {accessModes: [ReadWriteOnce], dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: no-such-snapshot}, resources: {requests: {storage: 1Gi}}}}
      - {apiVersion: v1, kind: Pod, metadata: {name: clone}, spec: {restartPolicy: Never, volumes: [{name: v, persistentVolumeClaim: {claimName: copy}}], containers: [{name: c, image: busybox, command: [cat, /v/f], volumeMounts: [{name: v, mountPath: /v}]}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: restore}, spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: restored}}], containers: [{name: c, image: app, volumeMounts: [{name: v, mountPath: /v}]}]}}
  - await: {object: pod/clone, match: {status: {phase: Succeeded}}, within: 30s}
  - keep: {object: pods, where: 'self.metadata.name in ["second", "restore"]', match: {status: {phase: Pending}}, count: 2, for: 1m}
  - delete: {object: pod/first, gracePeriod: 0s}
  - await: {object: pod/second, condition: Ready, within: 3m}
