# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: failure-policy-ignore-exit-code
description: >
  With a backoffLimit of 0 any failure would end the Job. The pod failure policy ignores the one that
  happens, and the Job completes.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, failure-policy]

pods:
  - {times: 1, run: 1s, exit: 1}
  - {run: 1s}

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 2
        completions: 4
        backoffLimit: 0
        podFailurePolicy:
          rules:
            - {action: Ignore, onExitCodes: {operator: In, values: [1]}}
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - name: a-pod-fails
    await: {object: pods, match: {status: {phase: Failed}}, count: 1, within: 1m}
  - name: complete
    await:
      object: job/work
      condition: Complete
      reason: CompletionsReached
      match: {status: {succeeded: 4}}
      within: 2m
  - name: failure-not-counted
    expect: {object: job/work, match: {status: {failed: 0}}}

never:
  - {name: job-failed, object: job/work, condition: Failed}
