apiVersion: lockstep/v1
kind: Scenario
name: partitions-and-node-ports
description: A client's readiness shows whether it reaches a server through a node port.
pods: [{labels: {app: web}, tcp: [{port: 2181, receive: "ruok*", send: imok}]}]
steps:
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, selector: {app: web}, ports: [{port: 2181, nodePort: 30181}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {nodeName: node-0, containers: [{name: main, image: web}]}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: client, labels: {app: client}}
        spec:
          nodeName: node-1
          containers:
            - name: main
              image: busybox
              command: [sleep, 1d]
              env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}]
              readinessProbe: {exec: {command: [sh, -c, 'echo ruok | nc $NODE 30181 | grep imok']}, periodSeconds: 2, failureThreshold: 1}
  - await: {object: pod/client, condition: Ready, within: 10s}
  - partition: {object: pod/web, for: 10s}
  - await: {object: pod/client, condition: Ready=False, within: 5s}
  - await: {object: pod/client, condition: Ready, notBefore: 4s, within: 15s}
  - node: {name: node-0, state: down}
  - await: {object: pod/client, condition: Ready=False, within: 5s}
  - node: {name: node-0, state: up}
  - await: {object: pod/client, condition: Ready, within: 5s}
  - apply:
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: web}
      spec: {podSelector: {matchLabels: {app: web}}, ingress: [{from: [{podSelector: {matchLabels: {role: friend}}}], ports: [{port: 2181}]}]}
  - await: {object: pod/client, condition: Ready=False, within: 5s}
  - patch: {object: pod/client, merge: {metadata: {labels: {role: friend}}}}
  - await: {object: pod/client, condition: Ready, within: 5s}
