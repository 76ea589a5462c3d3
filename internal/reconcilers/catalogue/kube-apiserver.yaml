apiVersion: lockstep/v1
kind: Controller
name: kube-apiserver
description: The Kubernetes API server.
source:
  module: k8s.io/kubernetes
  version: v1.35.12
  package: ./cmd/kube-apiserver
  ldflags:
    - -X k8s.io/component-base/version.gitVersion=${VERSION}
    - -X k8s.io/component-base/version.gitMajor=${VERSION_MAJOR}
    - -X k8s.io/component-base/version.gitMinor=${VERSION_MINOR}
    - -X k8s.io/component-base/version.gitCommit=unknown
    - -X k8s.io/client-go/pkg/version.gitVersion=${VERSION}
    - -X k8s.io/client-go/pkg/version.gitMajor=${VERSION_MAJOR}
    - -X k8s.io/client-go/pkg/version.gitMinor=${VERSION_MINOR}
    - -X k8s.io/client-go/pkg/version.gitCommit=unknown
args:
  - --etcd-servers=${ETCD_URL}
  - --bind-address=${HOST}
  - --secure-port=${SECURE_PORT}
  - --advertise-address=10.0.0.1
  - --endpoint-reconciler-type=none
  - --service-cluster-ip-range=10.96.0.0/16
  - --tls-cert-file=${CERT_DIR}/tls.crt
  - --tls-private-key-file=${CERT_DIR}/tls.key
  - --token-auth-file=${CERT_DIR}/tokens.csv
  - --authorization-mode=Node,RBAC
  - --enable-admission-plugins=NodeRestriction
  - --kubelet-preferred-address-types=InternalIP,ExternalIP,Hostname
  - --service-account-issuer=https://kubernetes.default.svc
  - --service-account-key-file=${CERT_DIR}/service-account.key
  - --service-account-signing-key-file=${CERT_DIR}/service-account.key
  - --allow-privileged=true
  - --profiling=false
  # Each resource would ask etcd for its size every minute, for metrics and to weigh lists under overload.
  - --etcd-count-metric-poll-period=0
  - --etcd-db-metric-poll-interval=0
ready: https://${HOST}:${SECURE_PORT}/readyz
