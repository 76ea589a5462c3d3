# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: status-subresource
description: >
  A running Job's status can be patched, replaced and read. This follows v1.35's copy of the spec,
  which writes a custom condition: the copy in v1.29 wrote startTime, and the API server now refuses
  that unless the Job is suspended.
source: https://github.com/kubernetes/kubernetes/blob/v1.35.12/test/e2e/apps/job.go
tags: [job, api]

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
            containers: [{name: main, image: worker}]
  - expect: {object: job/work, as: job}
  - name: running
    await: {object: pods, match: {status: {phase: Running}}, count: 2, within: 1m}
  - patch:
      object: job/work
      subresource: status
      merge:
        metadata: {annotations: {patched: "true"}}
        status:
          conditions: [{type: Inspected, status: "True", lastTransitionTime: "2020-01-01T00:00:00Z"}]
  - name: patched
    expect:
      object: job/work
      match:
        metadata: {annotations: {patched: "true"}}
        status:
          conditions: [{type: Inspected, status: "True", lastTransitionTime: "2020-01-01T00:00:00Z"}]

  - replace:
      object: job/work
      subresource: status
      json: [{op: replace, path: /status/conditions/0/lastTransitionTime, value: "2020-01-02T00:00:00Z"}]
  - name: replaced
    expect:
      object: job/work
      match:
        status:
          conditions: [{type: Inspected, lastTransitionTime: "2020-01-02T00:00:00Z"}]

  - name: read
    get: {object: job/work, subresource: status, cel: self.metadata.uid == job.metadata.uid}

  - name: start-time-is-fixed
    patch: {object: job/work, subresource: status, merge: {status: {startTime: "2020-01-01T00:00:00Z"}}}
    rejected: status.startTime
