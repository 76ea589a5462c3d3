apiVersion: lockstep/v1
kind: Scenario
name: events-of-one-instant
description: The Job controller records two Events without waiting in between. Events are named after the clock, and both must arrive.
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: train}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: trainer}]
  - await: {object: job/train, match: {status: {ready: 1}}, within: 30s}
  - patch: {object: job/train, merge: {spec: {suspend: true}}}
  - name: suspended-event
    await: {object: events, match: {reason: Suspended}, count: 1, within: 10s}
