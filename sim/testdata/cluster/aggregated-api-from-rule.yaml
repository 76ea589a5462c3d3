apiVersion: lockstep/v1
kind: Scenario
name: aggregated-api-from-rule
description: A simulated container can serve an aggregated API.
pods:
  - labels: {app: meter}
    http:
      - path: /apis/metrics.k8s.io/v1beta1
        body: '{"kind":"APIResourceList","apiVersion":"v1","groupVersion":"metrics.k8s.io/v1beta1","resources":[{"name":"pods","namespaced":true,"kind":"PodMetrics","verbs":["get","list"]}]}'
      - path: /apis/metrics.k8s.io/v1beta1/namespaces/default/pods*
        body: '{"kind":"PodMetricsList","apiVersion":"metrics.k8s.io/v1beta1","items":[{"metadata":{"name":"calc-0","namespace":"default"},"timestamp":"2040-01-01T00:00:00Z","window":"15s","containers":[{"name":"main","usage":{"cpu":"150m"}}]}]}'
      - {status: 404}
steps:
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: meter}, spec: {selector: {app: meter}, ports: [{port: 443}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: meter, labels: {app: meter}}, spec: {containers: [{name: main, image: meter, ports: [{containerPort: 443}]}]}}
      - apiVersion: apiregistration.k8s.io/v1
        kind: APIService
        metadata: {name: v1beta1.metrics.k8s.io}
        spec: {group: metrics.k8s.io, version: v1beta1, service: {name: meter, namespace: default}, insecureSkipTLSVerify: true, groupPriorityMinimum: 100, versionPriority: 100}
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: calc}
        spec:
          selector: {matchLabels: {app: calc}}
          template:
            metadata: {labels: {app: calc}}
            spec: {containers: [{name: main, image: calc, resources: {requests: {cpu: 100m}}}]}
      - apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: calc}
        spec:
          scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: calc}
          maxReplicas: 5
          metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}]
  - await: {object: apiservice/v1beta1.metrics.k8s.io, condition: Available, within: 1m}
  - await: {object: hpa/calc, condition: ScalingActive, within: 2m}
  - await: {object: statefulset/calc, match: {spec: {replicas: 3}}, within: 2m}
