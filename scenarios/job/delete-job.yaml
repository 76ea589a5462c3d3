# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: delete-job
description: >
  A Job runs as many pods as its parallelism. After it is deleted and they are collected, the API
  server no longer finds it.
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
  - name: not-found
    get: {object: job/work, count: 0}
