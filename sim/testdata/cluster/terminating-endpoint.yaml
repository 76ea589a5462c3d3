apiVersion: lockstep/v1
kind: Scenario
name: terminating-endpoint
description: A Service without a ready endpoint leads to those that still serve.
steps:
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: web, labels: {app: web}}
        spec:
          terminationGracePeriodSeconds: 120
          containers: [{name: main, image: nginx, ports: [{containerPort: 80}], lifecycle: {preStop: {sleep: {seconds: 100}}}}]
  - await: {object: pod/web, condition: Ready}
  - sleep: 3s
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: before}, spec: {restartPolicy: Never, containers: [{name: c, image: busybox, command: [wget, -qO-, "http://web"]}]}}
  - await: {object: pod/before, match: {status: {phase: Succeeded}}, within: 10s}
  - delete: {object: pod/web}
  - await: {object: endpointslices, labels: {kubernetes.io/service-name: web}, match: {endpoints: [{conditions: {serving: true, terminating: true}}]}, within: 10s}
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: during}, spec: {restartPolicy: Never, containers: [{name: c, image: busybox, command: [wget, -qO-, "http://web"]}]}}
  - await: {object: pod/during, match: {status: {phase: Succeeded}}, within: 20s}
