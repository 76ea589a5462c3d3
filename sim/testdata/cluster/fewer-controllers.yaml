apiVersion: lockstep/v1
kind: Scenario
name: fewer-controllers
description: A scenario can switch off a controller and the election, and have a script end on SIGTERM.
controllers:
  - {use: kube-controller-manager, args: [--controllers=-root-ca-certificate-publisher-controller, --leader-elect=false]}
pods:
  - {run: forever}
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {containers: [{name: main, image: busybox, command: [sleep, 1h]}]}}
  - await: {object: pod/app, condition: Ready, within: 5s}
  - restart: kube-controller-manager
  - delete: {object: pod/app}
  - await: {object: pods, count: 0, within: 2s}
  - get: {object: configmaps, count: 0}
  - get: {object: leases, namespace: kube-system, where: self.metadata.name == "kube-controller-manager", count: 0}
