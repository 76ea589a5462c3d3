# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: cpu-requests
description: >
  Ninety pods each ask for a fifth of one node's CPUs. They take turns on it, and with a backoffLimit
  of 0 the Job completes only if none is turned away.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, completion, scheduling]

nodes:
  - {name: chosen, allocatable: {cpu: 10}}
  - {name: spare}

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 90
        completions: 90
        backoffLimit: 0
        template:
          spec:
            restartPolicy: Never
            nodeSelector: {kubernetes.io/hostname: chosen}
            containers:
              - name: main
                image: busybox
                command: [sh, -c, exit 0]
                resources: {requests: {cpu: 2}}
  - name: complete
    await:
      object: job/work
      condition: Complete
      reason: CompletionsReached
      match: {status: {succeeded: 90}}
      within: 15m
  - name: ninety-pods-succeeded
    expect: {object: pods, match: {spec: {nodeName: chosen}, status: {phase: Succeeded}}, count: 90}

never:
  - {name: job-failed, object: job/work, condition: Failed}
