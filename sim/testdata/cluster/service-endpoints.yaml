# On a real cluster, a Service with a selector gets an Endpoints object of its own name, which follows its pods
# (pkg/controller/endpoint/endpoints_controller.go).
apiVersion: lockstep/v1
kind: Scenario
name: service-endpoints
steps:
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: cache, labels: {app: cache}}
        spec:
          containers: [{name: main, image: cache}]
      - apiVersion: v1
        kind: Service
        metadata: {name: cache}
        spec:
          selector: {app: cache}
          ports: [{port: 6379}]
  - await: {object: pod/cache, condition: Ready, within: 30s}
  - name: pod-listed
    await:
      object: endpoints/cache
      match: {subsets: [{addresses: [{targetRef: {name: cache}}], ports: [{port: 6379}]}]}
      within: 30s
  - delete: {object: pod/cache}
  - await: {object: endpoints/cache, match: {subsets: []}, within: 1m}
