apiVersion: lockstep/v1
kind: Scenario
name: pod-log
description: A get reads the log of a pod.
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: greet}, spec: {restartPolicy: Never, containers: [{name: main, image: busybox, command: [echo, hello]}]}}
  - await: {object: pod/greet, match: {status: {phase: Succeeded}}, within: 10s}
  - get: {object: pod/greet, subresource: log, cel: 'self.log.contains("hello")'}
