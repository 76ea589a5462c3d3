apiVersion: lockstep/v1
kind: Scenario
name: two-completions-third-pod-885027
description: 'When kube-controller-manager''s watch of jobs is frozen for 37s, third-pod fails: what must never happen has happened. Expected: pods: never as many as 3. Found: 3 are selected.'
source: lockstep chaos, on two-completions
tags: [chaos]
pods: [{run: 10s}]
steps:
  - name: step-1
    apply:
      - apiVersion: batch/v1
        kind: Job
        metadata: {name: twice}
        spec:
          completions: 2
          parallelism: 1
          template: {spec: {containers: [{image: worker, name: main}], restartPolicy: Never}}
  - {name: step-2, await: {object: job/twice, match: {status: {ready: 1}}, within: 2m49s}}
  - {name: before-chaos-1, sleep: 500ms}
  - name: chaos-1
    inject:
      name: chaos-1
      watch: {from: kube-controller-manager, resource: jobs}
      do: freeze
      for: 37s
  - name: step-3
    await: {object: job/twice, condition: Complete, match: {status: {succeeded: 2}}, within: 4m44s}
never: [{name: third-pod, object: pods, count: 3}]
seed: 1
