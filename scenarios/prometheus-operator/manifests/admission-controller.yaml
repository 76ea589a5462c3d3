apiVersion: lockstep/v1
kind: Controller
name: prometheus-admission
description: The operator's admission webhook. Its bundle lacks it, so a scenario deploys it.
source: {module: github.com/prometheus-operator/prometheus-operator, version: v0.91.0}
images: {"*/admission-webhook": ./cmd/admission-webhook}
