# On a real cluster, a resize to more than the node has is not applied. The pod gets PodResizePending with the reason
# Infeasible, and its status keeps the old resources (pkg/kubelet/allocation/allocation_manager.go).
apiVersion: lockstep/v1
kind: Scenario
name: resize-beyond-node
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: app}
      spec:
        containers: [{name: main, image: app, resources: {requests: {cpu: 500m}}}]
  - await: {object: pod/app, condition: Ready, within: 30s}
  - patch:
      object: pod/app
      subresource: resize
      strategic: {spec: {containers: [{name: main, resources: {requests: {cpu: "64"}}}]}}
  - name: infeasible
    await:
      object: pod/app
      condition: PodResizePending
      reason: Infeasible
      match: {status: {containerStatuses: [{resources: {requests: {cpu: 500m}}}]}}
      within: 30s
