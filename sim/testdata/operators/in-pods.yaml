apiVersion: lockstep/v1
kind: Scenario
name: what-a-pod-gives
controllers: [{use: shop/controller.yaml}]
steps:
  - await: {object: configmap/seen, namespace: shop, match: {data: {args: /manager --in=shop, namespace: shop, mode: quiet, firstMode: quiet, region: north, starts: "|", freshRoot: "yes"}}, within: 10s}
  - expect: {object: pods, namespace: shop, labels: {app: manager}, as: pod}
  - expect: {object: configmap/seen, namespace: shop, cel: self.data.pod == pod.metadata.name && size(self.data.password) == 12}
  - patch: {object: configmap/settings, namespace: shop, merge: {data: {mode: loud}}}
  - name: mounts-follow-but-for-a-subpath
    await: {object: configmap/seen, namespace: shop, match: {data: {mode: loud, firstMode: quiet}}, within: 65s}
  - expect: {request: {from: shop/manager/0, verb: patch, resource: configmaps}}
  - expect: {request: {from: shop/cloud}, count: 0}
---
apiVersion: lockstep/v1
kind: Scenario
name: kill-start-and-restart
controllers: [{use: shop/controller.yaml}]
pods: [{run: 1s}]
steps:
  - kill: shop/manager
  - keep: {object: pods, namespace: shop, labels: {app: manager}, where: "self.status.containerStatuses[0].restartCount == 0", for: 15s}
  - apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: early}}
    rejected: failed calling webhook
  - start: shop/manager
  - apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: after-start}}
  - restart: shop
  - restart: {process: shop/manager/0, graceful: true}
  - apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: after-restart}}
  - name: an-empty-dir-lasts-and-the-root-does-not
    await: {object: configmap/seen, namespace: shop, match: {data: {starts: "||||", freshRoot: "yes", region: north}}, within: 10s}
  - name: no-rule-covers-a-sidecar
    expect: {object: pods, namespace: shop, labels: {app: manager}, match: {status: {containerStatuses: [{name: manager, restartCount: 3}, {name: sidecar, restartCount: 0}]}}}
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: plain}, spec: {restartPolicy: Never, containers: [{name: main, image: plain}]}}
  - await: {object: pod/plain, match: {status: {phase: Succeeded}}, within: 5s}
---
apiVersion: lockstep/v1
kind: Scenario
name: webhook-faults-and-a-stale-bundle
controllers: [{use: shop/controller.yaml}]
steps:
  - inject: {name: outage, webhook: shop/quotas.shop.test, do: refuse}
  - apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: one}}
    rejected: failed calling webhook "quotas.shop.test"
  - heal: outage
  - apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: one}}
  - patch: {object: validatingwebhookconfiguration/shop, json: [{op: remove, path: /webhooks/0/clientConfig/caBundle}]}
  - sleep: 1s
  - apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: two}}
    rejected: its caBundle is empty
  - inject: {name: unpublished, request: {from: shop, resource: configmaps}, do: crash, times: 1}
  - patch: {object: configmap/settings, namespace: shop, merge: {data: {mode: loud}}}
  - await: {object: configmap/seen, namespace: shop, match: {data: {starts: "||"}}, within: 70s}
  - sleep: 3s
  - apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: two}}
---
apiVersion: lockstep/v1
kind: Scenario
name: the-kubelet-looks-after-it
controllers: [{use: shop/controller.yaml}]
checkers: [no-stuck-finalizer]
steps:
  - name: a-long-pause-fails-the-liveness-probe
    pause: {process: shop/manager, for: 10s}
  - await: {object: configmap/seen, namespace: shop, match: {data: {starts: "||"}}, within: 30s}
  - delete: {object: pods, namespace: shop, labels: {app: manager}}
  - await: {object: configmap/seen, namespace: shop, match: {data: {starts: "|"}}, within: 30s}
  - await: {object: deployment/manager, namespace: shop, condition: Available, within: 10s}
  - restart: shop/manager
  - apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: one}}
