# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: active-deadline
description: >
  A Job whose pods never end fails with DeadlineExceeded, at most 15 seconds after its deadline of one
  second.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, deadline]

steps:
  - name: created
    apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 2
        completions: 4
        activeDeadlineSeconds: 1
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - name: failure-target
    await: {object: job/work, condition: FailureTarget, reason: DeadlineExceeded, within: 16s}
  - name: failed
    await: {object: job/work, condition: Failed, reason: DeadlineExceeded, since: created, within: 16s}
  - name: no-pods-left-running
    expect:
      object: job/work
      match: {status: {active: 0}}
      cel: self.status.ready == 0 && self.status.terminating == 0

never:
  - {name: job-completed, object: job/work, condition: Complete}
