apiVersion: lockstep/v1
kind: Controller
name: etcd-member
description: Real etcd, in every pod that has its image.
source: {module: go.etcd.io/etcd/server/v3, version: v3.6.5}
images: {"*/etcd": ., etcd: .}
contents:
  "*/etcd": {cmd: [/usr/local/bin/etcd], programs: {/usr/local/bin/etcd: .}}
  etcd: {cmd: [/usr/local/bin/etcd], programs: {/usr/local/bin/etcd: .}}
