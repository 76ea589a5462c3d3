# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: backoff-limit
description: >
  A Job whose pods always fail is retried as often as its backoffLimit says, and then fails with
  BackoffLimitExceeded.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, backoff]

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 1
        completions: 1
        backoffLimit: 1
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: busybox, command: [sh, -c, exit 1]}]
  - name: failure-target
    await: {object: job/work, condition: FailureTarget, reason: BackoffLimitExceeded, within: 2m}
  - name: failed
    await: {object: job/work, condition: Failed, reason: BackoffLimitExceeded, within: 1m}
  - name: two-pods
    expect: {object: pods, count: 2}
  - name: both-failed
    expect: {object: pods, match: {status: {phase: Failed}}}
  - name: no-pods-left-running
    expect:
      object: job/work
      match: {status: {active: 0}}
      cel: self.status.ready == 0 && self.status.terminating == 0

never:
  - {name: job-completed, object: job/work, condition: Complete}
