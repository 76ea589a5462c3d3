# On a real cluster, kube-controller-manager's --controllers flag calls the collector garbage-collector-controller
# (cmd/kube-controller-manager/names/controller_names.go), and so does Lockstep's own catalogue.
apiVersion: lockstep/v1
kind: Scenario
name: fault-from-flag-name
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - await: {object: pods, condition: Ready, within: 30s}
  - inject:
      name: no-collection
      request: {from: garbage-collector-controller, verb: delete, resource: pods}
      do: error
      code: 500
  - delete: {object: job/work}
  - name: fires
    await: {fault: no-collection, within: 30s}
  - heal: no-collection
  - await: {object: pods, count: 0, within: 2m}
