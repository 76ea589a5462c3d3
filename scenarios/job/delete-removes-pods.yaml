# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: delete-removes-pods
description: >
  When a running Job is deleted, the garbage collector removes its pods and no tracking finalizer
  holds them back.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, deletion]

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 2
        completions: 4
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - name: running
    await: {object: pods, match: {status: {phase: Running}}, count: 2, within: 1m}
  - delete: {object: job/work, propagation: Background}
  - name: pods-gone
    await: {object: pods, count: 0, within: 1m}
  - name: not-recreated
    keep: {object: pods, count: 0, for: 5s}
