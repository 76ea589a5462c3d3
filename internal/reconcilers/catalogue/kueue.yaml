apiVersion: lockstep/v1
kind: Controller
name: kueue
description: Job queueing, configured as released but managing batch/job alone.
source:
  module: sigs.k8s.io/kueue
  version: v0.17.8
  package: ./cmd/kueue
  ldflags:
    - -X sigs.k8s.io/kueue/pkg/version.GitVersion=${VERSION}
    - -X sigs.k8s.io/kueue/pkg/version.GitCommit=unknown
namespace: kueue-system
args:
  - --kubeconfig=${KUBECONFIG}
  - --config=${CONFIG}
  - --zap-log-level=2
config:
  apiVersion: config.kueue.x-k8s.io/v1beta2
  kind: Configuration
  namespace: ${NAMESPACE}
  health:
    healthProbeBindAddress: ${HOST}:${HEALTH_PORT}
  metrics:
    bindAddress: ${HOST}:${METRICS_PORT}
  webhook:
    host: ${HOST}
    port: ${WEBHOOK_PORT}
    certDir: ${CERT_DIR}
  leaderElection:
    leaderElect: true
    resourceName: c1f6bfd2.kueue.x-k8s.io
    resourceNamespace: ${NAMESPACE}
  controller:
    groupKindConcurrency:
      Job.batch: 5
      Pod: 5
      Workload.kueue.x-k8s.io: 5
      LocalQueue.kueue.x-k8s.io: 1
      Cohort.kueue.x-k8s.io: 1
      ClusterQueue.kueue.x-k8s.io: 1
      ResourceFlavor.kueue.x-k8s.io: 1
  clientConnection:
    qps: 50
    burst: 100
  integrations:
    frameworks: [batch/job]
  internalCertManagement:
    enable: false
  # Kueue refuses gates given both here and as a flag, so scenarios set them here.
  featureGates:
    VisibilityOnDemand: false
certDirs: [/etc/kueue/metrics/certs]
ready: http://${HOST}:${HEALTH_PORT}/readyz
lease: kueue-system/c1f6bfd2.kueue.x-k8s.io
kustomize: config/default
