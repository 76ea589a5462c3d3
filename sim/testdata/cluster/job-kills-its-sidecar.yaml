apiVersion: lockstep/v1
kind: Scenario
name: job-kills-its-sidecar
description: Containers that share their processes can signal each other.
steps:
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: report}
      spec:
        template:
          spec:
            restartPolicy: Never
            shareProcessNamespace: true
            containers:
              - {name: work, image: busybox, command: [sh, -c, 'sleep 5; pkill tail']}
              - {name: helper, image: busybox, command: [sh, -c, 'tail -f /dev/null; exit 0']}
  - await: {object: job/report, condition: Complete, within: 1m}
