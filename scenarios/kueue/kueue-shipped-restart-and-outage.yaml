# yaml-language-server: $schema=../schema.json
apiVersion: lockstep/v1
kind: Scenario
name: kueue-shipped-restart-and-outage
description: >
  Kueue, installed as released and with certificates of its own, is restarted, and then finds its Workload
  webhook refusing connections. The Job must be admitted once that is over.
tags: [kueue, webhook, restart]

controllers:
  - use: kueue-shipped

steps:
  - restart: kueue-shipped
  - inject: {name: outage, webhook: kueue-shipped/mworkload.kb.io, do: refuse}
  - apply: [manifests/two-cpu-queue.yaml, manifests/two-pod-job.yaml]
  - await: {fault: outage, within: 1m}
  - keep: {object: workloads, count: 0, for: 5s}
  - heal: outage
  - name: admitted
    await: {object: workloads, ownedBy: job/pair, condition: Admitted, within: 30s}
  - await: {object: job/pair, match: {status: {ready: 2}}, within: 15s}
