apiVersion: lockstep/v1
kind: Scenario
name: service-link-variables
description: A Service gives all the variables of a link.
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: cache}, spec: {ports: [{name: data, port: 6379}]}}
  - sleep: 1s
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
                echo -n "$CACHE_SERVICE_PORT_DATA,${CACHE_PORT%%:*},$CACHE_PORT_6379_TCP_PORT,$KUBERNETES_SERVICE_PORT_HTTPS" > /dev/termination-log
        containers: [{name: main, image: app}]
  - await: {object: pod/script, match: {status: {initContainerStatuses: [{state: {terminated: {exitCode: 0, message: "6379,tcp,6379,443"}}}]}}, within: 20s}
