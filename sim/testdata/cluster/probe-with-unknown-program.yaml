apiVersion: lockstep/v1
kind: Scenario
name: probe-with-unknown-program
description: A probe that cannot be followed passes as a whole.
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: cache}
      spec:
        containers:
          - name: main
            image: redis:7
            readinessProbe: {exec: {command: [sh, -c, 'a=$(redis-cli -h localhost ping); [ "$a" = PONG ]']}}
            livenessProbe: {exec: {command: [sh, -c, 'redis-cli ping | grep -q PONG']}}
  - await: {object: pod/cache, condition: Ready, within: 20s}
  - keep: {object: pod/cache, match: {status: {containerStatuses: [{restartCount: 0}]}}, for: 1m}
