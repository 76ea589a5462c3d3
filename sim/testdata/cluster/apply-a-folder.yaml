# Real: kubectl apply -f FOLDER applies the .yaml, .yml and .json files directly in it, and passes over the rest
# (staging/src/k8s.io/cli-runtime/pkg/resource/visitor.go).
apiVersion: lockstep/v1
kind: Scenario
name: apply-a-folder
steps:
  - apply: manifests/shop
  - expect: {object: configmap/shop, match: {data: {currency: EUR}}}
  - expect: {object: serviceaccount/shop}
