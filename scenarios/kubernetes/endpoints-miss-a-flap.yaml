# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: endpoints-miss-a-flap
description: >
  A pod turns unready and ready again while the controller's cache of Endpoints lags. It should return to its
  Service. After a short lag it does, by the fix for this report. After a long one the controller has spent its
  retries, which is https://github.com/kubernetes/kubernetes/issues/124547.
source: https://github.com/kubernetes/kubernetes/issues/125638
tags: [endpoints, stale-cache, known-bug]

variants:
  - name: short-lag
  - name: long-lag
    reproduces: back-in-service
    instead: {object: endpoints/shop, cel: 'size(self.subsets[0].notReadyAddresses) == 1'}

steps:
  - apply:
      - apiVersion: v1
        kind: Service
        metadata: {name: shop}
        spec: {selector: {app: shop}, ports: [{port: 80}]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: shop, labels: {app: shop}}
        spec: {containers: [{name: main, image: shop}]}
  - await: {object: endpoints/shop, cel: 'size(self.subsets[0].addresses) == 1', within: 10s}
  - sleep: 2s
  - inject: {name: lag, watch: {from: kube-controller-manager, resource: endpoints}, do: freeze}
  - containers: {object: pod/shop, ready: false}
  - await: {object: endpoints/shop, cel: 'size(self.subsets[0].notReadyAddresses) == 1', within: 10s}
  - containers: {object: pod/shop, ready: true}
  - await: {object: pod/shop, condition: Ready, within: 10s}
  - {sleep: 2s, only: [short-lag]}
  - {sleep: 3m, only: [long-lag]}
  - heal: lag
  - name: back-in-service
    await: {object: endpoints/shop, cel: 'size(self.subsets[0].addresses) == 1', within: 15m}
