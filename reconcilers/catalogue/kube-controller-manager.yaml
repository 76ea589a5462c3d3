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
  # The others serve networks, volumes and certificates, and would only make idle time expensive.
  # The flag adds up, so a scenario's args can name more.
  - --controllers=job-controller,cronjob-controller,ttl-after-finished-controller
  - --controllers=garbage-collector-controller,namespace-controller,serviceaccount-controller,resourcequota-controller
  - --controllers=pod-garbage-collector-controller,node-lifecycle-controller,taint-eviction-controller
  - --controllers=deployment-controller,replicaset-controller,statefulset-controller,daemonset-controller
  - --controllers=replicationcontroller-controller,disruption-controller,clusterrole-aggregation-controller
  - --controllers=persistentvolumeclaim-protection-controller,persistentvolume-protection-controller
lease: kube-system/kube-controller-manager
