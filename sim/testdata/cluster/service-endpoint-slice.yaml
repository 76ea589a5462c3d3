# On a real cluster, a Service with a selector gets an EndpointSlice that lists its ready pods
# (pkg/controller/endpointslice/endpointslice_controller.go).
apiVersion: lockstep/v1
kind: Scenario
name: service-endpoint-slice
steps:
  - apply:
      - apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 2
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers: [{name: main, image: web, ports: [{containerPort: 8080}]}]
      - apiVersion: v1
        kind: Service
        metadata: {name: web}
        spec:
          selector: {app: web}
          ports: [{port: 80, targetPort: 8080}]
  - await: {object: pods, condition: Ready, count: 2, within: 30s}
  - name: slice-lists-both
    await:
      object: endpointslices
      labels: {kubernetes.io/service-name: web}
      match: {addressType: IPv4, ports: [{port: 8080}]}
      cel: size(self.endpoints) == 2 && self.endpoints.all(e, e.conditions.ready)
      within: 30s
