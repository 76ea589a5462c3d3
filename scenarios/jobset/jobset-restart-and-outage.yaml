# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: jobset-restart-and-outage
description: >
  JobSet, installed as released, is restarted while a JobSet's Jobs run, and its pod webhook refuses
  connections while those Jobs make their pods. The JobSet must complete all the same.
tags: [jobset, webhook, restart]

controllers:
  - use: jobset

pods:
  - {run: 40s}

steps:
  - inject: {name: outage, webhook: mpod.kb.io, do: refuse}
  - apply:
      apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
      metadata: {name: train}
      spec:
        replicatedJobs:
          - name: workers
            replicas: 2
            template:
              spec:
                template:
                  spec:
                    containers: [{name: main, image: busybox}]
  - await: {fault: outage}
  - keep: {object: pods, count: 0, for: 5s}
  - heal: outage
  - name: pods-run
    await: {object: pods, condition: Ready, count: 2, within: 1m}
  - restart: jobset
  - name: completed
    await: {object: jobset/train, condition: Completed, within: 2m}

never:
  - {name: failed, object: jobsets, condition: Failed}
