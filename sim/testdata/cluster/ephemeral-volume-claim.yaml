# On a real cluster, a generic ephemeral volume gets a claim named POD-VOLUME, which the pod owns and which goes with it
# (pkg/controller/volume/ephemeral/controller.go).
apiVersion: lockstep/v1
kind: Scenario
name: ephemeral-volume-claim
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: render}
      spec:
        containers: [{name: main, image: renderer, volumeMounts: [{name: frames, mountPath: /frames}]}]
        volumes:
          - name: frames
            ephemeral:
              volumeClaimTemplate:
                metadata: {labels: {use: frames}}
                spec:
                  accessModes: [ReadWriteOnce]
                  resources: {requests: {storage: 3Gi}}
  - name: claim-made
    await: {object: pvc/render-frames, ownedBy: pod/render, labels: {use: frames}, within: 30s}
  - delete: {object: pod/render}
  - await: {object: pvc, count: 0, within: 2m}
