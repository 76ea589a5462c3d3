# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: ready-count
description: >
  A Job's status.ready is 0 while it is suspended, reaches its parallelism once it is resumed, and
  returns to 0 when it is suspended again.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, suspend]

pods:
  - {start: 5s}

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
            containers: [{name: main, image: worker}]
  # CEL rather than match, for which an absent count would pass as 0.
  - name: none-ready
    await: {object: job/work, cel: self.status.ready == 0, within: 1m}
  - replace: {object: job/work, merge: {spec: {suspend: false}}}
  # Beyond the upstream spec, which would also pass if every active pod counted as ready.
  - name: active-before-ready
    await: {object: job/work, cel: self.status.active == 2 && self.status.ready == 0, within: 1m}
  - name: not-ready-while-starting
    keep: {object: job/work, cel: self.status.ready == 0, for: 3s}
  - name: both-ready
    await: {object: job/work, cel: self.status.ready == 2, within: 1m}
  - replace: {object: job/work, merge: {spec: {suspend: true}}}
  - name: none-ready-again
    await: {object: job/work, cel: self.status.ready == 0, within: 1m}

never:
  - {name: job-failed, object: job/work, condition: Failed}
