apiVersion: lockstep/v1
kind: Scenario
name: indexed-job
description: The API server takes the Job for sharded searches, and each shard gets a pod with its index.
steps:
  - apply: ../../../deploy/chaos-job.yaml
  - await:
      object: pods
      ownedBy: job/lockstep-chaos
      cel: self.metadata.annotations['batch.kubernetes.io/job-completion-index'] in ['0', '1', '2', '3']
      count: 4
      within: 10s
checkers: [no-panic, job-accounting]
