apiVersion: lockstep/v1
kind: Scenario
name: cache-lags-behind-a-create
controllers: [{use: ./controller.yaml}]
steps:
  - inject: {name: lag, request: {from: shop, verb: create, resource: pods, name: store-migration-*}, do: lag, by: 3s, times: 1}
  - apply: {apiVersion: shop.example.com/v1, kind: Site, metadata: {name: store}, spec: {bug: creates-again, config: summer, server: true}}
  - await: {object: pods, labels: {migration: store}, limit: 2, count: 2, within: 1s}
  - await: {object: site/store, condition: Ready, notBefore: 2s, within: 10s}
---
apiVersion: lockstep/v1
kind: Scenario
name: only-one-file-is-faulted
controllers: [{use: ./controller.yaml}]
steps:
  - inject: {name: status, request: {from: shop, verb: update, resource: sites/status, site: reconciler.go}, do: error, code: 500, times: 1}
  - inject: {name: pods, request: {from: shop, verb: create, site: shop/pods.go}, do: error, code: 503}
  - apply: {apiVersion: shop.example.com/v1, kind: Site, metadata: {name: store}, spec: {config: summer, server: true}}
  - await: {object: configmap/store-account, within: 1s}
  - keep: {object: pods, count: 0, for: 2s}
---
apiVersion: lockstep/v1
kind: Scenario
name: rival-leaves-no-mark
controllers: [{use: ./controller.yaml}]
steps:
  - inject: {name: rival, request: {from: shop, verb: update, resource: sites/status}, do: conflict, times: 1}
  - apply: {apiVersion: shop.example.com/v1, kind: Site, metadata: {name: store}, spec: {config: summer}}
  - await: {object: site/store, condition: Ready}
  - expect: {request: {from: rival, resource: sites}, count: 1}
  - expect: {object: site/store, cel: '!has(self.metadata.annotations) && !has(self.metadata.labels) && self.metadata.generation == 1'}
---
apiVersion: lockstep/v1
kind: Scenario
name: deeds-are-seen
controllers: [{use: ./controller.yaml}]
checkers: [no-change-on-restart]
steps:
  - apply: {apiVersion: shop.example.com/v1, kind: Site, metadata: {name: store}, spec: {config: summer, server: true}}
  - await: {object: site/store, condition: Ready}
  - expect: {request: {from: shop, resource: pods/exec, where: 'command.startsWith("shopctl reload") && !command.contains("made-up")'}}
  - expect: {request: {from: shop, resource: pods/http, where: 'command == "POST /open"'}}
---
apiVersion: lockstep/v1
kind: Scenario
name: restart-changes-a-child
controllers: [{use: ./controller.yaml}]
checkers: [no-change-on-restart]
reproduces: no-change-on-restart
steps:
  - apply: {apiVersion: shop.example.com/v1, kind: Site, metadata: {name: store}, spec: {bug: replaces-key-on-start, config: summer}}
  - await: {object: site/store, condition: Ready}
