apiVersion: lockstep/v1
kind: Scenario
name: shell-seconds
description: SECONDS counts.
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: script}
      spec:
        restartPolicy: Never
        initContainers:
          - name: prepare
            image: bash:5
            command:
              - bash
              - -c
              - |
                end=$((SECONDS + 5))
                while (( SECONDS < end )); do sleep 1; done
                echo -n over > /dev/termination-log
        containers: [{name: main, image: app}]
  - await: {object: pod/script, match: {status: {initContainerStatuses: [{state: {terminated: {exitCode: 0, message: "over"}}}]}}, within: 20s}
