# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: failure-policy-fail-index
description: >
  The FailIndex action fails an index at its first failure, although backoffLimitPerIndex allows a
  retry. The other index succeeds.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, failure-policy, indexed]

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
        completions: 2
        completionMode: Indexed
        backoffLimitPerIndex: 1
        podFailurePolicy:
          rules:
            - {action: FailIndex, onExitCodes: {operator: In, values: [1]}}
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - name: failed
    await: {object: job/work, condition: Failed, reason: FailedIndexes, within: 2m}
  - name: not-retried
    expect:
      object: job/work
      match:
        status: {failedIndexes: "1", completedIndexes: "0", failed: 1, succeeded: 1}

never:
  - {name: job-completed, object: job/work, condition: Complete}
