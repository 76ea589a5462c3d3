# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: refused-status-in-index-backoff
description: >
  The bug of stale-status-in-backoff in its second place, the back-off of one index. This scenario watches
  the cause: the API server must never refuse the controller's status as invalid.
source: https://github.com/kubernetes/kubernetes/issues/139428
tags: [job, backoff, known-bug]

variants:
  - name: fixed
    kubernetes: v1.35.12
  - name: affected
    kubernetes: v1.34.3
    reproduces: status-refused
    instead: {object: job/pair, match: {status: {active: 2, ready: 2, failed: 0}}}

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: pair}
      spec:
        completionMode: Indexed
        completions: 2
        parallelism: 2
        backoffLimitPerIndex: 1
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - await: {object: job/pair, match: {status: {active: 2, ready: 2}}, within: 10s}

  # The failed pod is counted only once its index has a replacement.
  - exit: {object: pods, labels: {batch.kubernetes.io/job-completion-index: "0"}, code: 1}
  - await: {object: job/pair, match: {status: {active: 1, ready: 1}}, within: 8s}
  - await: {object: job/pair, match: {status: {active: 2, ready: 2, failed: 1}}, within: 15s}

never:
  - {name: status-refused, request: {from: job-controller, resource: jobs/status, code: 422}, count: 1}
