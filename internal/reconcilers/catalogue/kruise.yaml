apiVersion: lockstep/v1
kind: Controller
name: kruise
description: OpenKruise's manager, without its node daemon.
source:
  module: github.com/openkruise/kruise
  version: v1.9.0
namespace: kruise-system
args:
  - --kubeconfig=${KUBECONFIG}
  - --v=0
  - --enable-leader-election
  - --leader-election-namespace=${NAMESPACE}
  - --metrics-addr=${HOST}:${METRICS_PORT}
  - --health-probe-addr=${HOST}:${HEALTH_PORT}
  - --enable-pprof=false
  # A folder that exists. Kruise would create one that only root can enter.
  - --protection-log-path=tmp
  # Otherwise Kruise issues certificates and rewrites its webhooks' addresses.
  - --feature-gates=EnableExternalCerts=true
env:
  POD_NAMESPACE: ${NAMESPACE}
  WEBHOOK_HOST: ${HOST}
  WEBHOOK_PORT: ${WEBHOOK_PORT}
  WEBHOOK_CERT_DIR: ${CERT_DIR}
ready: http://${HOST}:${HEALTH_PORT}/readyz
lease: kruise-system/kruise-manager
kustomize: config/default
