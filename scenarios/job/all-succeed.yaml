# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: all-succeed
description: >
  A Job whose pods all succeed completes with one pod for each completion, two at a time.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, completion]

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 2
        completions: 4
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: busybox, command: [sh, -c, exit 0]}]
  - name: complete
    await:
      object: job/work
      condition: Complete
      reason: CompletionsReached
      match: {status: {succeeded: 4}}
      within: 2m
  - name: four-pods-succeeded
    expect: {object: pods, ownedBy: job/work, match: {status: {phase: Succeeded}}, count: 4}
  - name: no-extra-pods
    expect: {object: pods, count: 4}

never:
  - {name: job-failed, object: job/work, condition: Failed}
  - name: over-parallelism
    object: pods
    cel: self.status.phase in ['Pending', 'Running']
    count: 3
