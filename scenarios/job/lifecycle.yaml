# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: lifecycle
description: >
  A suspended Job is patched, resumed by an update, listed by its label in all namespaces, run to
  completion and deleted as part of a collection.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, api, suspend]

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work, labels: {batch: nightly}}
      spec:
        parallelism: 2
        completions: 4
        suspend: true
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: busybox, command: [sh, -c, exit 0]}]
  - patch: {object: job/work, strategic: {metadata: {labels: {stage: patched}}}}
  - name: patched
    expect: {object: job/work, match: {metadata: {labels: {batch: nightly, stage: patched}}}}

  - replace:
      object: job/work
      merge: {metadata: {annotations: {stage: updated}}, spec: {suspend: false}}
  - name: updated
    expect: {object: job/work, match: {metadata: {annotations: {stage: updated}}}}
  - name: listed
    get: {object: jobs, namespace: "*", labels: {batch: nightly}, count: 1}
  - name: complete
    await:
      object: job/work
      condition: Complete
      reason: CompletionsReached
      match: {status: {succeeded: 4}}
      within: 2m

  - delete: {object: jobs, labels: {batch: nightly}, collection: true, propagation: Background}
  - name: deleted
    await: {object: job/work, count: 0, within: 1m}
  - name: no-longer-listed
    get: {object: jobs, namespace: "*", labels: {batch: nightly}, count: 0}

never:
  - {name: job-failed, object: job/work, condition: Failed}
