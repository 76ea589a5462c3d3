apiVersion: lockstep/v1
kind: Scenario
name: shell-splits-text
description: sed, awk and read split text.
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
                a=$(echo db-3 | sed 's/.*-//')
                b=$(echo db-3 | awk -F- '{print $NF}')
                IFS=, read -ra peers <<< "x:1,y:2"
                echo -n "$a,$b,${#peers[@]}" > /dev/termination-log
        containers: [{name: main, image: app}]
  - await: {object: pod/script, match: {status: {initContainerStatuses: [{state: {terminated: {exitCode: 0, message: "3,3,2"}}}]}}, within: 20s}
