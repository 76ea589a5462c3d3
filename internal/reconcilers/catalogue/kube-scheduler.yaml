apiVersion: lockstep/v1
kind: Controller
name: kube-scheduler
description: Kubernetes' default scheduler.
source:
  module: k8s.io/kubernetes
  version: v1.35.12
  package: ./cmd/kube-scheduler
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
lease: kube-system/kube-scheduler
