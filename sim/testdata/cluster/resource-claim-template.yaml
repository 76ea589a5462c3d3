# On a real cluster, a pod that names a ResourceClaimTemplate gets a ResourceClaim of its own, and its status records the
# claim's name, with or without a driver (pkg/controller/resourceclaim/controller.go).
apiVersion: lockstep/v1
kind: Scenario
name: resource-claim-template
steps:
  - apply:
      - {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: cards.example.com}, spec: {}}
      - apiVersion: resource.k8s.io/v1
        kind: ResourceClaimTemplate
        metadata: {name: one-card}
        spec:
          spec:
            devices:
              requests: [{name: card, exactly: {deviceClassName: cards.example.com}}]
      - apiVersion: v1
        kind: Pod
        metadata: {name: train}
        spec:
          resourceClaims: [{name: card, resourceClaimTemplateName: one-card}]
          containers: [{name: main, image: trainer, resources: {claims: [{name: card}]}}]
  - name: claim-made
    await: {object: resourceclaims, ownedBy: pod/train, count: 1, as: claim, within: 30s}
  - await:
      object: pod/train
      cel: self.status.resourceClaimStatuses[0].resourceClaimName == claim.metadata.name
      within: 30s
