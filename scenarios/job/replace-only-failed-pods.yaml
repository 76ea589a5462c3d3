# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: replace-only-failed-pods
description: >
  With a podReplacementPolicy of Failed, a deleted pod that takes five seconds to stop counts as
  terminating, and is replaced only after it has failed.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, replacement-policy]

pods:
  - onTerm: {after: 5s, exit: 143}

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 1
        completions: 1
        backoffLimit: 1
        podReplacementPolicy: Failed
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - name: running
    await: {object: pods, match: {status: {phase: Running}}, count: 1, within: 1m}
  - delete: {object: pods, gracePeriod: 30s}
  - name: terminating
    await: {object: job/work, match: {status: {active: 0, failed: 0, terminating: 1}}, within: 1m}
  - name: replaced
    await:
      object: job/work
      match: {status: {active: 1, failed: 1}}
      cel: self.status.terminating == 0
      within: 1m

never:
  - {name: job-failed, object: job/work, condition: Failed}
  - name: two-pods-at-once
    object: pods
    cel: self.status.phase in ['Pending', 'Running']
    count: 2
