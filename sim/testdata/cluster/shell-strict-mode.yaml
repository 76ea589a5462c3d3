apiVersion: lockstep/v1
kind: Scenario
name: shell-strict-mode
description: The usual first lines of a bash script.
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: errtrace}
      spec:
        restartPolicy: Never
        initContainers:
          - name: prepare
            image: bash:5
            command:
              - bash
              - -c
              - |
                set -o errexit
                set -o errtrace
                echo -n on > /dev/termination-log
        containers: [{name: main, image: app}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: inherit}
      spec:
        restartPolicy: Never
        initContainers:
          - name: prepare
            image: bash:5
            command:
              - bash
              - -c
              - |
                set -e
                shopt -s inherit_errexit
                echo -n on > /dev/termination-log
        containers: [{name: main, image: app}]
  - await: {object: pods, condition: Initialized, count: 2, within: 10s}
