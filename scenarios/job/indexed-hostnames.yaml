# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: indexed-hostnames
description: >
  An Indexed Job completes with one successful pod for each index, and each pod's hostname is the
  Job's name and its index.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, indexed]

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 2
        completions: 4
        completionMode: Indexed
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
    expect: {object: pods, match: {status: {phase: Succeeded}}, count: 4}
  - name: index-0
    expect:
      object: pods
      match:
        metadata: {annotations: {batch.kubernetes.io/job-completion-index: "0"}}
        spec: {hostname: work-0}
        status: {phase: Succeeded}
      count: 1
  - name: index-1
    expect:
      object: pods
      match:
        metadata: {annotations: {batch.kubernetes.io/job-completion-index: "1"}}
        spec: {hostname: work-1}
        status: {phase: Succeeded}
      count: 1
  - name: index-2
    expect:
      object: pods
      match:
        metadata: {annotations: {batch.kubernetes.io/job-completion-index: "2"}}
        spec: {hostname: work-2}
        status: {phase: Succeeded}
      count: 1
  - name: index-3
    expect:
      object: pods
      match:
        metadata: {annotations: {batch.kubernetes.io/job-completion-index: "3"}}
        spec: {hostname: work-3}
        status: {phase: Succeeded}
      count: 1

never:
  - {name: job-failed, object: job/work, condition: Failed}
