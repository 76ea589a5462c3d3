# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: created-suspended
description: >
  A Job that is created suspended says so and gets no pods. Once resumed, it completes.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, suspend]

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 2
        completions: 4
        suspend: true
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: busybox, command: [sh, -c, exit 0]}]
  - name: suspended
    await: {object: job/work, condition: Suspended, within: 1m}
  - name: no-pods
    keep: {object: pods, count: 0, for: 5s}
  - replace: {object: job/work, merge: {spec: {suspend: false}}}
  - name: complete
    await:
      object: job/work
      condition: Complete
      reason: CompletionsReached
      match: {status: {succeeded: 4}}
      within: 2m

never:
  - {name: job-failed, object: job/work, condition: Failed}
