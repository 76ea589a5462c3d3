apiVersion: lockstep/v1
kind: Scenario
name: network-policy-denies
description: A call that a NetworkPolicy denies times out.
steps:
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: web, labels: {app: web}}, spec: {containers: [{name: main, image: web}]}}
      - {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: shut}, spec: {podSelector: {}, policyTypes: [Ingress]}}
  - await: {object: endpointslices, labels: {kubernetes.io/service-name: web}, match: {endpoints: [{conditions: {ready: true}}]}, within: 10s}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: outsider}
      spec: {restartPolicy: Never, containers: [{name: main, image: busybox, command: [wget, --spider, -T, "1", web]}]}
  - await: {object: pod/outsider, match: {status: {phase: Failed}}, within: 10s}
