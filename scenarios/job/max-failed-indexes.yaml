# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: max-failed-indexes
description: >
  The first failed index exceeds a maxFailedIndexes of 0, so the Job fails without trying the others.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, indexed, backoff]

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 1
        completions: 4
        completionMode: Indexed
        backoffLimitPerIndex: 0
        maxFailedIndexes: 0
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: busybox, command: [sh, -c, exit 1]}]
  - name: failed
    await: {object: job/work, condition: Failed, reason: MaxFailedIndexesExceeded, within: 2m}
  - name: stopped-after-one
    expect: {object: job/work, match: {status: {failedIndexes: "0", failed: 1}}}

never:
  - {name: job-completed, object: job/work, condition: Complete}
