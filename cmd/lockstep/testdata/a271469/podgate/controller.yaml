apiVersion: lockstep/v1
kind: Controller
name: podgate
source: {dir: .}
args:
  - --webhook-port=${WEBHOOK_PORT}
  - --cert-dir=${CERT_DIR}
  - --health-address=${HOST}:${HEALTH_PORT}
ready: http://${HOST}:${HEALTH_PORT}/readyz
webhooks: [config/webhook.yaml]
manifests: [config/rbac.yaml]
