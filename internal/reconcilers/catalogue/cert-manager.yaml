apiVersion: lockstep/v1
kind: Controller
name: cert-manager
description: Certificates from self-signed and CA issuers, with the CA injector and the webhook, from its chart.
source: {module: github.com/cert-manager/cert-manager, version: v1.20.0}
namespace: cert-manager
helm: {chart: deploy/charts/cert-manager/Chart.template.yaml, values: {crds: {enabled: true}, startupapicheck: {enabled: false}}}
images: {"*/cert-manager-controller": ./cmd/controller, "*/cert-manager-webhook": ./cmd/webhook, "*/cert-manager-cainjector": ./cmd/cainjector}
