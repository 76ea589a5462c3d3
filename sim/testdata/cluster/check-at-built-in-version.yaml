# Real: an autoscaler is stored in v2, and v1 has its CPU target in a field of its own
# (pkg/apis/autoscaling/v1/conversion.go).
apiVersion: lockstep/v1
kind: Scenario
name: check-at-built-in-version
steps:
  - apply:
      apiVersion: autoscaling/v1
      kind: HorizontalPodAutoscaler
      metadata: {name: web}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, maxReplicas: 3, targetCPUUtilizationPercentage: 60}
  - expect: {object: hpa/web, match: {apiVersion: autoscaling/v2, spec: {metrics: [{resource: {target: {averageUtilization: 60}}}]}}}
  - expect: {object: horizontalpodautoscalers.v1.autoscaling, where: self.spec.targetCPUUtilizationPercentage == 60, as: first}
  - patch:
      object: $first
      merge: {spec: {targetCPUUtilizationPercentage: {$cel: first.spec.targetCPUUtilizationPercentage + 10}}}
  - expect: {object: $first, cel: self.spec.targetCPUUtilizationPercentage == 70 && oldSelf.spec.targetCPUUtilizationPercentage == 60}
never:
  - {name: target-lost, object: horizontalpodautoscalers.v1.autoscaling, match: {spec: {targetCPUUtilizationPercentage: null}}}
