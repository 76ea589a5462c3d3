apiVersion: lockstep/v1
kind: Scenario
name: write-lands-after-a-crash
controllers: [{use: ./controller.yaml}]
steps:
  - inject: {name: late, request: {from: sloppy, verb: patch}, do: crash, by: 5s, times: 1}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: shoes, labels: {kind: order}}}
  - await: {fault: late}
  - await: {object: configmap/shoes-receipt, match: {data: {state: final}}, notBefore: 4900ms, within: 5100ms}
  - expect: {request: {from: sloppy, verb: patch}, count: 1}
---
apiVersion: lockstep/v1
kind: Scenario
name: write-lands-after-its-retry
controllers: [{use: ./controller.yaml}]
steps:
  - inject: {name: late, request: {from: sloppy, verb: patch}, do: land-late, by: 3s, times: 1}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: shoes, labels: {kind: order}}}
  - await: {object: configmap/shoes-receipt, match: {data: {state: final}}, within: 2s}
  - patch: {object: configmap/shoes-receipt, merge: {data: {state: paid}}}
  - await: {object: configmap/shoes-receipt, match: {data: {state: final}}, notBefore: 2s, within: 3s}
---
apiVersion: lockstep/v1
kind: Scenario
name: watcher-misses-an-order
controllers: [{use: ./listing.yaml}]
steps:
  - inject: {name: deaf, watch: {from: sloppy, resource: configmaps}, do: miss}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: shoes, labels: {kind: order}}}
  - delete: {object: configmap/shoes}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: socks, labels: {kind: order}}}
  - keep: {object: configmap/socks-receipt, count: 0, for: 2s}
  - heal: deaf
  - await: {object: configmap/socks-receipt, within: 5s}
  - expect: {request: {from: sloppy, verb: list, resource: configmaps}, count: 1}
---
apiVersion: lockstep/v1
kind: Scenario
name: restart-reads-an-older-state
controllers: [{use: ./controller.yaml}]
steps:
  - inject: {name: lagging, watch: {from: sloppy, resource: configmaps}, do: stale}
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: shoes, labels: {kind: order}}}
      - {apiVersion: v1, kind: Secret, metadata: {name: shoes, labels: {kind: key}}}
  - await: {object: configmap/shoes-receipt, within: 2s}
  - keep: {object: secret/shoes, for: 1s}
  - restart: sloppy
  - await: {object: secret/shoes, count: 0, within: 5s}
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: socks, labels: {kind: order}}}
  - keep: {object: configmap/socks-receipt, count: 0, for: 2s}
  - heal: lagging
  - await: {object: configmap/socks-receipt, within: 2s}
---
apiVersion: lockstep/v1
kind: Scenario
name: node-goes-away
controllers: [{use: ./controller.yaml}]
steps:
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: stranded}, spec: {nodeName: node-1, containers: [{name: main, image: server}]}}
  - await: {object: pod/stranded, condition: Ready, within: 5s}
  - node: {name: node-1, state: gone}
  - await: {object: nodes, count: 2, within: 1s}
  - await: {object: pods, count: 0, notBefore: 40s, within: 70s}
---
apiVersion: lockstep/v1
kind: Scenario
name: scheduler-streams-its-lists
controllers: [{use: ./controller.yaml}]
steps:
  - inject: {name: old, watch: {from: kube-scheduler, resource: pods}, do: stale}
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: app}]}}
  - await: {object: pod/p, condition: Ready}
  - restart: kube-scheduler
  - await: {fault: old, within: 30s}
