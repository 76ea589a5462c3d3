apiVersion: lockstep/v1
kind: Scenario
name: unruly
controllers:
  - use: ./unruly/controller.yaml
variants:
  - {name: panic, controllers: [{use: ./unruly/controller.yaml, args: [panic]}]}
  - {name: spin, controllers: [{use: ./unruly/controller.yaml, args: [spin]}]}
  - {name: exit, controllers: [{use: ./unruly/controller.yaml, args: [exit]}]}
  - {name: sulk, controllers: [{use: ./unruly/controller.yaml, args: [sulk]}]}
  - {name: recover, controllers: [{use: ./unruly/controller.yaml, args: [recover]}]}
  - {name: spared, controllers: [{use: ./unruly/controller.yaml, args: [spin]}]}
steps:
  - restart: {process: unruly, graceful: true}
    only: [panic, spin]
  - sleep: 1s
