apiVersion: lockstep/v1
kind: Scenario
name: wait-loops
description: A loop waits for a host, whichever client it uses.
steps:
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: store}, spec: {selector: {app: store}, ports: [{name: sql, port: 5432}, {name: web, port: 80}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {clusterIP: None, selector: {app: store}}}
  - sleep: 1s
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: postgres, labels: {role: waiter}}
        spec:
          containers: [{name: main, image: app}]
          initContainers:
            - name: wait
              image: postgres:16
              command:
                - sh
                - -c
                - >-
                  until pg_isready -h store -p 5432; do sleep 2; done
      - apiVersion: v1
        kind: Pod
        metadata: {name: retry, labels: {role: waiter}}
        spec:
          containers: [{name: main, image: app}]
          initContainers:
            - name: wait
              image: curlimages/curl:8.8.0
              command:
                - sh
                - -c
                - >-
                  curl --retry 60 --retry-delay 2 --retry-connrefused -sf http://store/
      - apiVersion: v1
        kind: Pod
        metadata: {name: connect, labels: {role: waiter}}
        spec:
          containers: [{name: main, image: app}]
          initContainers:
            - name: wait
              image: busybox:1.36
              command:
                - sh
                - -c
                - >-
                  until nc -w 2 store 5432 </dev/null; do sleep 2; done
      - apiVersion: v1
        kind: Pod
        metadata: {name: record, labels: {role: waiter}}
        spec:
          containers: [{name: main, image: app}]
          initContainers:
            - name: wait
              image: busybox:1.36
              command:
                - sh
                - -c
                - >-
                  until nslookup -type=a peers.default.svc.cluster.local; do sleep 2; done
      - apiVersion: v1
        kind: Pod
        metadata: {name: address, labels: {role: waiter}}
        spec:
          containers: [{name: main, image: app}]
          initContainers:
            - name: wait
              image: debian:12
              command:
                - sh
                - -c
                - >-
                  until getent ahostsv4 peers; do sleep 2; done
  - sleep: 30s
  - expect: {object: pods, condition: Initialized, count: 0}
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: store, labels: {app: store}}, spec: {containers: [{name: main, image: store}]}}
  - await: {object: pods, labels: {role: waiter}, condition: Initialized, count: 5, within: 20s}
