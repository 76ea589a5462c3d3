apiVersion: lockstep/v1
kind: Scenario
name: upheaval
description: A Job completes although every process is killed on its way, and a request is held meanwhile.
pods:
  - {run: 20s}
steps:
  - inject: {name: held, request: {from: job-controller, verb: create, resource: pods}, do: hold-response, times: 1}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: survivor}
      spec:
        completions: 3
        parallelism: 2
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: pause}]
  - await: {fault: held}
  - restart: kube-controller-manager
  - heal: held
  - await: {object: job/survivor, match: {status: {ready: 2}}}
  - restart: etcd
  - restart: kube-apiserver
  - pause: {process: kube-scheduler, for: 30s}
  - await: {object: job/survivor, condition: Complete}
  - expect: {object: pods, ownedBy: job/survivor, count: 3}
