apiVersion: lockstep/v1
kind: Scenario
name: status-outage
description: The write that opens a pod's gate fails for a while. The pod must still turn Ready.

controllers:
  - use: ../controller.yaml

variants:
  - name: retries
  - name: loses-retries
    controllers:
      - {use: ../controller.yaml, args: [--lose-retries]}
    reproduces: ready
    instead: {object: pod/web, condition: Ready=False, reason: ReadinessGatesNotReady}

steps:
  - inject: {name: outage, request: {from: podgate, verb: patch, resource: pods/status}, do: error, code: 500}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: web, labels: {example.com/gated: "true"}}
      spec:
        containers: [{name: web, image: nginx}]
  - await: {fault: outage}
  - sleep: 3s
  - heal: outage
  - name: ready
    await: {object: pod/web, condition: Ready, within: 30s}
