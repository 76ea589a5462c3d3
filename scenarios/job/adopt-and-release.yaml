# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: adopt-and-release
description: >
  A Job takes back a pod whose owner reference was removed, and lets go of a pod whose labels were.
source: https://github.com/kubernetes/kubernetes/blob/v1.29.3/test/e2e/apps/job.go
tags: [job, ownership]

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
  - name: running
    await: {object: pods, match: {status: {phase: Running}}, count: 2, within: 1m}
  - expect: {object: job/work, as: job}
  - name: two-pods
    expect: {object: pods, count: 2}

  - replace: {object: pods, limit: 1, as: stray, merge: {metadata: {ownerReferences: null}}}
  - name: adopted
    await:
      object: $stray
      match: {metadata: {ownerReferences: [{kind: Job, name: work, controller: true}]}}
      cel: self.metadata.ownerReferences.all(owner, owner.uid == job.metadata.uid)
      within: 1m

  - replace: {object: $stray, merge: {metadata: {labels: null}}}
  - name: released
    await: {object: $stray, cel: "!has(self.metadata.ownerReferences)", within: 1m}
