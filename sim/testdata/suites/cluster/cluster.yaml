apiVersion: lockstep/v1
kind: Scenario
name: cluster
pods:
  - {labels: {app: web}, http: [{body: hello}]}
steps:
  - expect: {object: nodes}
