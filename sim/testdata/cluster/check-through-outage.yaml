# Checks go on seeing defaults while the API server is paused or dead, and once it is back.
apiVersion: lockstep/v1
kind: Scenario
name: check-through-outage
x-claim: &claim
  apiVersion: v1
  kind: PersistentVolumeClaim
  spec: {storageClassName: nowhere, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
steps:
  - apply: {<<: *claim, metadata: {name: before-pause}}
  - pause: {process: kube-apiserver, for: 2s}
  - keep: {object: pvc, match: {status: {phase: Pending}}, count: 1, for: 3s}
  - apply: {<<: *claim, metadata: {name: before-kill}}
  - kill: kube-apiserver
  - keep: {object: pvc, match: {status: {phase: Pending}}, count: 2, for: 1s}
  - start: kube-apiserver
  - apply: {<<: *claim, metadata: {name: after}}
  - expect: {object: pvc, match: {status: {phase: Pending}}, count: 3}
