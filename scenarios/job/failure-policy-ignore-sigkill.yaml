# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: failure-policy-ignore-sigkill
description: >
  A running pod is evicted from a Job with a backoffLimit of 0, and killed when its grace period ends.
  The pod failure policy ignores exit code 137, and the Job completes.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, failure-policy, eviction, indexed]

pods:
  # The first pod of index 0 runs until it is killed, one other pod fails, and the rest succeed.
  - where: self.metadata.annotations['batch.kubernetes.io/job-completion-index'] == '0'
    times: 1
    onTerm: ignore
  - where: self.metadata.annotations['batch.kubernetes.io/job-completion-index'] != '0'
    times: 1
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
        backoffLimit: 0
        podFailurePolicy:
          rules:
            - {action: Ignore, onExitCodes: {operator: In, values: [1, 137]}}
        template:
          spec:
            restartPolicy: Never
            terminationGracePeriodSeconds: 1
            containers: [{name: main, image: worker}]
  - name: other-indexes-succeed
    await: {object: pods, match: {status: {phase: Succeeded}}, count: 3, within: 2m}
  - name: running
    await: {object: pods, match: {status: {phase: Running}}, count: 1, within: 1m}
  - evict: {object: pods, where: self.status.phase == 'Running', as: victim}
  - name: victim-killed
    await:
      object: $victim
      match: {status: {containerStatuses: [{state: {terminated: {exitCode: 137}}}]}}
      within: 1m
  - name: victim-gone
    await: {object: $victim, count: 0, within: 1m}
  - name: complete
    await:
      object: job/work
      condition: Complete
      reason: CompletionsReached
      match: {status: {succeeded: 4}}
      within: 2m
  - name: failures-not-counted
    expect: {object: job/work, match: {status: {failed: 0, completedIndexes: 0-3}}}

never:
  - {name: job-failed, object: job/work, condition: Failed}
