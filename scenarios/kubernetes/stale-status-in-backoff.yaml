# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: stale-status-in-backoff
description: >
  One of a Job's two ready pods fails. The status must show that at once, and not only when the 10s back-off
  ends. The affected controller writes no active pod and one ready, which the API server refuses.
source: https://github.com/kubernetes/kubernetes/issues/139428
tags: [job, backoff, known-bug]

variants:
  - name: fixed
    kubernetes: v1.35.12
  - name: affected
    kubernetes: v1.34.3
    reproduces: failure-counted
    instead: {object: job/pair, match: {status: {active: 2, ready: 2, failed: 0}}}

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: pair}
      spec:
        completions: 2
        parallelism: 2
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - await: {object: job/pair, match: {status: {active: 2, ready: 2}}, within: 10s}

  - exit: {object: pods, limit: 1, code: 1}
  - name: failure-counted
    await: {object: job/pair, match: {status: {active: 1, ready: 1, failed: 1}}, within: 8s}
  - await: {object: job/pair, match: {status: {active: 2, ready: 2, failed: 1}}, within: 15s}
  - expect: {request: {from: job-controller, resource: jobs/status, code: 422}, count: 0}
