# On a real cluster, the API server takes any image name, and the kubelet holds a malformed one with InvalidImageName
# (pkg/kubelet/images/image_manager.go). A chart whose tag is left empty renders one like this.
apiVersion: lockstep/v1
kind: Scenario
name: invalid-image-name
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: app}
      spec:
        containers: [{name: main, image: "registry.example.com/shop/app:"}]
  - name: held
    await:
      object: pod/app
      match: {status: {phase: Pending, containerStatuses: [{state: {waiting: {reason: InvalidImageName}}}]}}
      within: 30s
  - patch: {object: pod/app, strategic: {spec: {containers: [{name: main, image: "registry.example.com/shop/app:1.2"}]}}}
  - await: {object: pod/app, condition: Ready, within: 1m}
