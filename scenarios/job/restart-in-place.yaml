# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: restart-in-place
description: >
  With a restartPolicy of OnFailure, each pod's container fails once and the kubelet restarts it. The
  Job completes without replacing a pod.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, completion, restart]

pods:
  - {times: 1, per: pod, run: 1s, exit: 1}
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
            restartPolicy: OnFailure
            containers: [{name: main, image: worker}]
  - name: complete
    await:
      object: job/work
      condition: Complete
      reason: CompletionsReached
      match: {status: {succeeded: 4}}
      within: 5m
  - name: each-restarted-once
    expect: {object: pods, match: {status: {containerStatuses: [{restartCount: 1}]}}, count: 4}
  - name: no-pod-failed
    expect: {object: job/work, match: {status: {failed: 0}}}

never:
  - {name: job-failed, object: job/work, condition: Failed}
