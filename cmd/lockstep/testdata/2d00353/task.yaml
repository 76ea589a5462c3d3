apiVersion: lockstep/v1
kind: Scenario
name: task
description: A Job whose first pod is refused.
nodes: [{name: node}]
pods: [{run: 1s}]
steps:
  - inject: {name: refused, request: {from: job-controller, verb: create, resource: pods}, do: error, code: 500, times: 1}
  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: task}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: worker}]}}}}
  - {name: done, await: {object: job/task, condition: Complete, within: 1m, budget: {max: 30s}}}
  - {name: twice, only: [failing], expect: {object: job/task, match: {status: {succeeded: 2}}}}
checkers: [job-accounting]
variants: [{name: passing}, {name: failing}]
