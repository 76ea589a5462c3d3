apiVersion: lockstep/v1
kind: Scenario
name: terminating-readiness
description: Readiness probes go on while a pod terminates.
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: drain}
      spec:
        terminationGracePeriodSeconds: 120
        containers:
          - name: main
            image: busybox
            command: [sh, -c, "touch /tmp/ready; trap 'rm /tmp/ready' TERM; while true; do sleep 1; done"]
            readinessProbe: {exec: {command: [cat, /tmp/ready]}, periodSeconds: 1, failureThreshold: 1}
  - await: {object: pod/drain, condition: Ready, within: 30s}
  - delete: {object: pod/drain}
  - await: {object: pod/drain, condition: Ready=False, within: 60s}
