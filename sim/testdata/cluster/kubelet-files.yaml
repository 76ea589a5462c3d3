apiVersion: lockstep/v1
kind: Scenario
name: kubelet-files
description: Every container has a hosts file and a resolv.conf.
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: script}
      spec:
        restartPolicy: Never
        initContainers:
          - name: prepare
            image: busybox:1.36
            command:
              - sh
              - -c
              - |
                set -e
                grep -q svc.cluster.local /etc/resolv.conf
                grep -q "$HOSTNAME" /etc/hosts
                echo -n found > /dev/termination-log
        containers: [{name: main, image: app}]
  - await: {object: pod/script, match: {status: {initContainerStatuses: [{state: {terminated: {exitCode: 0, message: "found"}}}]}}, within: 20s}
