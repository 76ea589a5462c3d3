# Real: the groups "" and events.k8s.io serve the same Events (pkg/registry/events/rest/storage_events.go,
# pkg/apis/events/v1/conversion.go).
apiVersion: lockstep/v1
kind: Scenario
name: check-on-events-group
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: app}, spec: {containers: [{name: main, image: app}]}}
  - await: {object: events, where: self.reason == "Scheduled", within: 30s}
  - name: served
    get: {object: events.events.k8s.io, match: {reason: Scheduled, regarding: {name: app}}, count: 1}
  - name: seen
    await: {object: events.events.k8s.io, match: {reason: Scheduled, regarding: {name: app}}, count: 1, within: 10s}
