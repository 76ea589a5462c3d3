# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: prometheus-restart-and-outage
description: >
  The operator, installed from its bundle, is restarted while a Prometheus comes up, and its admission
  webhook is away for a while. The Prometheus must become Available, and get the rule once that is admitted.
tags: [prometheus-operator, webhook, restart]

controllers:
  - use: prometheus-operator
  - use: manifests/admission-controller.yaml

pods:
  - {container: init-config-reloader, run: 5s}

steps:
  - apply: manifests/admission.yaml
  - await: {object: deployment/admission, condition: Available, within: 30s}
  - inject: {name: outage, webhook: rules.monitoring.coreos.com, do: refuse}
  - apply:
      apiVersion: monitoring.coreos.com/v1
      kind: Prometheus
      metadata: {name: main}
      spec:
        ruleSelector: {}
        storage: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 1Gi}}}}}
  - await: {object: statefulset/prometheus-main, within: 30s}
  - restart: prometheus-operator
  - apply: manifests/rule.yaml
    rejected: failed calling webhook
  - heal: outage
  - apply: manifests/rule.yaml
  - name: available
    await: {object: prometheus/main, condition: Available, within: 2m}
  - name: has-the-rule
    await: {object: configmap/prometheus-main-rulefiles-0, cel: 'self.data.exists(file, self.data[file].contains("TargetDown"))', within: 30s}
