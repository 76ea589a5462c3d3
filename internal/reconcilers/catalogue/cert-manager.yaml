apiVersion: lockstep/v1
kind: Controller
name: cert-manager
description: Certificates, from its chart. Its main packages are in no published module, so it needs --source.
source: {module: github.com/cert-manager/cert-manager, version: v1.20.0}
namespace: cert-manager
helm: {chart: deploy/charts/cert-manager/Chart.template.yaml, values: {crds: {enabled: true}, startupapicheck: {enabled: false}}}
images: {"*/cert-manager-controller": ./cmd/controller, "*/cert-manager-webhook": ./cmd/webhook, "*/cert-manager-cainjector": ./cmd/cainjector}
