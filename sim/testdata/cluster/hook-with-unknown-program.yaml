apiVersion: lockstep/v1
kind: Scenario
name: hook-with-unknown-program
description: A hook that cannot be followed succeeds as a whole.
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec:
        terminationGracePeriodSeconds: 120
        containers:
          - name: main
            image: nginx:1.27
            lifecycle: {preStop: {exec: {command: [sh, -c, 'nginx -s quit; while killall -0 nginx; do sleep 1; done']}}}
  - await: {object: pod/web, condition: Ready, within: 10s}
  - delete: {object: pod/web}
  - await: {object: pod/web, count: 0, within: 15s}
