# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: failure-policy-fail-job
description: >
  One pod exits with a code that the pod failure policy answers with FailJob, so the Job fails
  although its backoffLimit would allow six retries.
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
        backoffLimit: 6
        podFailurePolicy:
          rules:
            - {action: FailJob, onExitCodes: {operator: In, values: [1]}}
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - name: failed
    await: {object: job/work, condition: Failed, reason: PodFailurePolicy, within: 2m}

never:
  - {name: job-completed, object: job/work, condition: Complete}
