apiVersion: lockstep/v1
kind: Controller
name: kube-controller-manager
description: Kubernetes' built-in controllers.
source:
  module: k8s.io/kubernetes
  version: v1.35.12
  package: ./cmd/kube-controller-manager
  ldflags:
    - -X k8s.io/component-base/version.gitVersion=${VERSION}
    - -X k8s.io/component-base/version.gitMajor=${VERSION_MAJOR}
    - -X k8s.io/component-base/version.gitMinor=${VERSION_MINOR}
    - -X k8s.io/component-base/version.gitCommit=unknown
    - -X k8s.io/client-go/pkg/version.gitVersion=${VERSION}
    - -X k8s.io/client-go/pkg/version.gitMajor=${VERSION_MAJOR}
    - -X k8s.io/client-go/pkg/version.gitMinor=${VERSION_MINOR}
    - -X k8s.io/client-go/pkg/version.gitCommit=unknown
namespace: kube-system
args:
  - --kubeconfig=${KUBECONFIG}
  - --v=0
  - --secure-port=0
  - --controllers=*,bootstrap-signer-controller,token-cleaner-controller
  - --use-service-account-credentials
  - --service-account-private-key-file=${CERT_DIR}/service-account.key
  - --root-ca-file=${CERT_DIR}/ca.crt
  - --cluster-signing-cert-file=${CERT_DIR}/ca.crt
  - --cluster-signing-key-file=${CERT_DIR}/ca.key
  - --flex-volume-plugin-dir=volume-plugins
lease: kube-system/kube-controller-manager
