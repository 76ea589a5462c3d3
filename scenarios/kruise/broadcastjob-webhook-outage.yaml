# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: broadcastjob-webhook-outage
description: >
  While Kruise's validating webhook refuses connections, the API server rejects a BroadcastJob. Afterwards the
  webhook judges again: it admits that job, and denies an invalid change.
tags: [kruise, webhook]

controllers:
  - use: kruise

pods:
  - {run: 5s}

steps:
  - inject: {name: outage, webhook: vbroadcastjob.kb.io, do: refuse}
  - apply: manifests/sweep.yaml
    rejected: failed calling webhook "vbroadcastjob.kb.io"
  - get: {object: broadcastjobs, count: 0}

  - heal: {name: outage}
  - apply: manifests/sweep.yaml
  - patch: {object: broadcastjob/sweep, merge: {spec: {template: {spec: {restartPolicy: Always}}}}}
    rejected: pod restartPolicy can only be Never or OnFailure
  - await: {object: broadcastjob/sweep, condition: Complete, match: {status: {succeeded: 3}}, within: 15s}
