# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: retry-in-a-new-pod
description: >
  With a restartPolicy of Never, a pod that fails is replaced by a new one, and the Job completes.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, completion, restart]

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
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - name: success-criteria-met
    await: {object: job/work, condition: SuccessCriteriaMet, reason: CompletionsReached, within: 2m}
  - name: complete
    await:
      object: job/work
      condition: Complete
      reason: CompletionsReached
      match: {status: {succeeded: 4}}
      within: 1m
  - name: failure-counted
    expect: {object: job/work, match: {status: {failed: 1}}}
  - name: no-pods-left-running
    expect:
      object: job/work
      match: {status: {active: 0}}
      cel: self.status.ready == 0 && self.status.terminating == 0

never:
  - {name: job-failed, object: job/work, condition: Failed}
