# On a real cluster, a HorizontalPodAutoscaler raises a target to minReplicas before it looks at any metric, so also without
# a metrics server (pkg/controller/podautoscaler/horizontal.go).
apiVersion: lockstep/v1
kind: Scenario
name: autoscaler-minimum
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          selector: {matchLabels: {app: api}}
          template:
            metadata: {labels: {app: api}}
            spec:
              containers: [{name: main, image: api, resources: {requests: {cpu: 100m}}}]
      - apiVersion: autoscaling/v2
        kind: HorizontalPodAutoscaler
        metadata: {name: api}
        spec:
          scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
          minReplicas: 3
          maxReplicas: 6
          metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
  - name: raised
    await: {object: deployment/api, match: {spec: {replicas: 3}, status: {readyReplicas: 3}}, within: 1m}
  - await: {object: hpa/api, condition: AbleToScale, within: 30s}
