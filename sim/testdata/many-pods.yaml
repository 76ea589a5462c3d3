apiVersion: lockstep/v1
kind: Scenario
name: many-pods
description: Pods with a script and a probe, behind one Service.
nodes: [{name: node, count: 10}]
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
  - copies: 10
    apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: web, labels: {app: web}}
      spec:
        containers:
          - name: main
            image: busybox
            command: [sh, -c, "while true; do date; sleep 10; done"]
            readinessProbe: {httpGet: {port: 80}}
  - await: {object: pods, condition: Ready, count: 10, within: 10m}
  - await: {object: endpoints/web, cel: "size(self.subsets[0].addresses) == 10", within: 1m}
