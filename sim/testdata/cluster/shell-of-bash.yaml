apiVersion: lockstep/v1
kind: Scenario
name: shell-of-bash
description: Variables and builtins that only bash has.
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
                printf -v a '%s-%s' a b
                true | false | true; b=${PIPESTATUS[1]}
                f() { local -i n=2; n+=1; c=$n; }; f
                echo -n "$a,$b,$c,${EPOCHSECONDS:+yes},${BASH_VERSION:+yes}" > /dev/termination-log
        containers: [{name: main, image: app}]
  - await: {object: pod/script, match: {status: {initContainerStatuses: [{state: {terminated: {exitCode: 0, message: "a-b,1,3,yes,yes"}}}]}}, within: 20s}
