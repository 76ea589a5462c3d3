# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: extra-pod-from-stale-job
description: >
  A Job needs two completions, one at a time, while the controller's cache of Jobs lags behind its cache of
  pods. It must create two pods. But the first has lost its finalizer and the cached Job does not count it
  yet, so the controller forgets that success and creates a third.
source: https://github.com/kubernetes/kubernetes/issues/130103
tags: [job, stale-cache, known-bug]

reproduces: third-pod
instead: {object: pods, match: {status: {phase: Succeeded}}, count: 2}

# The upstream fix covers only a Job that has finished, and both versions have it.
variants:
  - name: current-cache
    description: The same steps without the lag.
    reproduces: ""
  - name: affected
    kubernetes: v1.35.12
  - name: affected-v1-34
    kubernetes: v1.34.3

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
  # The cache must hold this version, or the write that counts the first pod would conflict.
  - sleep: 1s

  - inject: {name: lag, watch: {from: kube-controller-manager, resource: jobs}, do: freeze, for: 40s}
    only: [affected, affected-v1-34]
  - await: {object: job/twice, condition: Complete, match: {status: {succeeded: 2}}, within: 2m}

never:
  - {name: third-pod, object: pods, count: 3}
