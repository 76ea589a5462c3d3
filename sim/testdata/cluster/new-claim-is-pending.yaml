# Real: a new claim has the phase Pending. It is a default that the API server fills in on each read
# (pkg/apis/core/v1/defaults.go), and is not stored.
apiVersion: lockstep/v1
kind: Scenario
name: new-claim-is-pending
steps:
  - apply:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data}
      spec:
        storageClassName: nowhere
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
  - name: served
    get: {object: pvc/data, match: {status: {phase: Pending}}}
  - name: seen
    await: {object: pvc/data, match: {status: {phase: Pending}}, within: 10s}
