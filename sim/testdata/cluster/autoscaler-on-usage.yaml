apiVersion: lockstep/v1
kind: Scenario
name: autoscaler-on-usage
description: The metrics API has what rules and steps say that containers use. More memory than the limit kills.
pods: [{labels: {app: calc}, usage: {cpu: 150m, memory: 10Mi}}]
steps:
  - apply:
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: calc}
        spec:
          selector: {matchLabels: {app: calc}}
          template:
            metadata: {labels: {app: calc}}
            spec: {containers: [{name: main, image: calc, resources: {requests: {cpu: 100m}, limits: {memory: 1Gi}}}]}
      - apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: calc}
        spec:
          scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: calc}
          maxReplicas: 3
          metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
  - await: {object: statefulset/calc, match: {status: {readyReplicas: 3}}, within: 2m}
  - containers: {object: pod/calc-0, usage: {memory: 2Gi}}
  - await: {object: pod/calc-0, match: {status: {containerStatuses: [{lastState: {terminated: {reason: OOMKilled}}}]}}, within: 10s}
