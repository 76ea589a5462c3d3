apiVersion: lockstep/v1
kind: Scenario
name: life
description: It creates, reconfigures and deletes, and says nothing of any bug.
controllers: [{use: ./controller.yaml}]
steps:
  - apply:
      - {apiVersion: v1, kind: ConfigMap, metadata: {name: prices}, data: {site: "5"}}
      - {apiVersion: shop.example.com/v1, kind: Site, metadata: {name: store}, spec: {bug: none, config: summer, server: true}}
  - await: {object: site/store, condition: Ready}
  - sleep: 1s
  - patch: {object: site/store, merge: {spec: {config: winter}}}
  - await: {object: site/store, match: {status: {config: winter}}}
  - apply: {apiVersion: shop.example.com/v1, kind: Site, metadata: {name: stall}, spec: {bug: none, config: fair, trialSeconds: 5}}
  - await: {object: site/stall, condition: Expired}
  - delete: {object: site/stall}
  - await: {object: site/stall, count: 0}
