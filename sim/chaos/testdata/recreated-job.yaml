apiVersion: lockstep/v1
kind: Scenario
name: recreated-job
description: recreated-job-gets-no-pods without the held request, on the affected Kubernetes.
kubernetes: v1.34.3

steps:
  - apply: &job
      apiVersion: batch/v1
      kind: Job
      metadata: {name: migrate}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: migrator}]
  - sleep: 3s
  - delete: {object: job/migrate}
  - apply: *job
  - name: pod-runs
    await: {object: job/migrate, match: {status: {active: 1, ready: 1}}, within: 10s}
