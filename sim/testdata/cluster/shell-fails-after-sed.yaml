apiVersion: lockstep/v1
kind: Scenario
name: shell-fails-after-sed
description: A script goes on after sed.
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        backoffLimit: 0
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: busybox, command: [sh, -c, "echo a | sed s/a/b/; exit 1"]}]
  - await: {object: job/work, condition: Failed, within: 10s}
