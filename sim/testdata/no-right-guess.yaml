apiVersion: lockstep/v1
kind: Scenario
name: no-right-guess
description: One pod waits for a host that is not there, and the other has a script that fails whatever the image holds.
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: waits-for-db}
      spec:
        initContainers: [{name: wait, image: postgres, command: [sh, -c, "until pg_isready -h no-such-db; do sleep 2; done"]}]
        containers: [{name: main, image: app}]
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: exits-one}
      spec:
        initContainers: [{name: check, image: app, command: [sh, -c, "[ -f /etc/optional.conf ] && echo found; exit 1"]}]
        containers: [{name: main, image: app}]
  - keep: {object: pods, condition: Ready, count: 0, for: 1m}
