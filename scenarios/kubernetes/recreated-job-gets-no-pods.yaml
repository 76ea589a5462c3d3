# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: recreated-job-gets-no-pods
description: >
  A Job is deleted and created again while its first pod is being created. The new Job must get a pod. The
  affected controller keeps its expectations by name, so it goes on waiting for the old Job's pod.
source: https://github.com/kubernetes/kubernetes/issues/142142
tags: [job, expectations, known-bug]

variants:
  - name: fixed
    kubernetes: v1.35.12
  - name: affected
    kubernetes: v1.34.3
    reproduces: pod-runs
    # The start time shows that the controller has seen the new Job.
    instead: {object: job/migrate, cel: has(self.status.startTime), match: {status: {active: 0}}}

steps:
  - inject:
      name: slow-create
      request: {from: job-controller, verb: create, resource: pods}
      do: hold-request
      times: 1
  - apply: &job
      apiVersion: batch/v1
      kind: Job
      metadata: {name: migrate}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: migrator}]
  - await: {fault: slow-create, within: 5s}

  - delete: {object: job/migrate}
  - apply: *job
  - sleep: 1s # for both events to reach the controller's cache
  - heal: {name: slow-create}
  - name: pod-runs
    await: {object: job/migrate, match: {status: {active: 1, ready: 1}}, within: 10s}
  - name: old-pod-collected
    await: {object: pods, count: 1, within: 10s}
