apiVersion: lockstep/v1
kind: Controller
name: prometheus-operator
description: The operator of its bundle, in the namespace default. Prometheus itself is a simulated container.
source:
  module: github.com/prometheus-operator/prometheus-operator
  version: v0.91.0
  ldflags: ["-X github.com/prometheus/common/version.Version=${VERSION}"]
manifests: [bundle.yaml]
images: {"*/prometheus-operator": ./cmd/operator}
