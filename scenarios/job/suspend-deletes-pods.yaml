# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: suspend-deletes-pods
description: >
  Suspending a running Job deletes its pods and sets the Suspended condition.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, suspend]

steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        parallelism: 2
        completions: 4
        suspend: false
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - name: running
    await: {object: pods, match: {status: {phase: Running}}, count: 2, within: 1m}
  - replace: {object: job/work, merge: {spec: {suspend: true}}}
  - name: pods-gone
    await: {object: pods, count: 0, within: 1m}
  - name: suspended
    await: {object: job/work, condition: Suspended, within: 5s}

never:
  - {name: job-failed, object: job/work, condition: Failed}
