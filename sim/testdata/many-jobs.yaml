apiVersion: lockstep/v1
kind: Scenario
name: many-jobs
pods:
  - {run: 5s}
steps:
  - copies: 100
    apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: job}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: pause}]
  - await: {object: jobs, condition: Complete, count: 100, within: 1h}
