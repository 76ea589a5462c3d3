apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: down}
spec:
  groups: [{name: targets, rules: [{alert: TargetDown, expr: up == 0}]}]
