apiVersion: lockstep/v1
kind: Controller
name: etcd
description: The apiserver's store, as a cluster of one.
source:
  module: go.etcd.io/etcd/server/v3
  version: v3.6.5
args:
  - --data-dir=data
  - --listen-client-urls=http://${HOST}:${CLIENT_PORT}
  - --advertise-client-urls=http://${HOST}:${CLIENT_PORT}
  - --listen-peer-urls=http://${HOST}:${PEER_PORT}
  - --initial-advertise-peer-urls=http://${HOST}:${PEER_PORT}
  - --initial-cluster=default=http://${HOST}:${PEER_PORT}
  - --unsafe-no-fsync
  # Slow timers keep idle simulated time cheap.
  - --heartbeat-interval=5000
  - --election-timeout=25000
  - --backend-batch-interval=1m
  - --log-level=warn
ready: http://${HOST}:${CLIENT_PORT}/health
