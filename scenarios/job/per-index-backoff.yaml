# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: per-index-backoff
description: >
  With a backoffLimitPerIndex of 1, each failing index is tried twice and does not keep the others
  from running. The Job fails once all have ended.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, indexed, backoff]

pods:
  - where: int(self.metadata.annotations['batch.kubernetes.io/job-completion-index']) % 2 == 1
    run: 1s
    exit: 1
  - {run: 1s}

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 2
        completions: 4
        completionMode: Indexed
        backoffLimitPerIndex: 1
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - name: failed
    await: {object: job/work, condition: Failed, reason: FailedIndexes, within: 2m}
  - name: every-index-ran
    expect:
      object: job/work
      match:
        status: {failedIndexes: "1,3", completedIndexes: "0,2", failed: 4, succeeded: 2}

never:
  - {name: job-completed, object: job/work, condition: Complete}
