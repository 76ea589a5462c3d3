apiVersion: lockstep/v1
kind: Scenario
name: two-completions
description: extra-pod-from-stale-job without the frozen watch.

pods:
  - {run: 10s}

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: twice}
      spec:
        completions: 2
        parallelism: 1
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - await: {object: job/twice, match: {status: {ready: 1}}, within: 5s}
  - await: {object: job/twice, condition: Complete, match: {status: {succeeded: 2}}, within: 2m}

never:
  - {name: third-pod, object: pods, count: 3}
