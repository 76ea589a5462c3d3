apiVersion: lockstep/v1
kind: Scenario
name: a-certificate-is-issued
controllers: [{use: cert-manager}]
steps:
  - apply:
      - {apiVersion: cert-manager.io/v1, kind: Issuer, metadata: {name: own}, spec: {selfSigned: {}}}
      - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web}, spec: {secretName: web, dnsNames: [web], issuerRef: {name: own}}}
  - await: {object: certificate/web, healthy: true, within: 30s}
  - expect: {object: secret/web, cel: "'tls.crt' in self.data"}
---
apiVersion: lockstep/v1
kind: Scenario
name: members-notice-a-partition
controllers: [{use: etcd-member}]
steps:
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {clusterIP: None, publishNotReadyAddresses: true, selector: {app: db}}}
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: db}
        spec:
          serviceName: db
          replicas: 3
          podManagementPolicy: Parallel
          selector: {matchLabels: {app: db}}
          template:
            metadata: {labels: {app: db}}
            spec:
              containers:
                - name: etcd
                  image: etcd
                  command: [/usr/local/bin/etcd]
                  env: [{name: NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
                  args:
                    - --name=$(NAME)
                    - --listen-peer-urls=http://0.0.0.0:2380
                    - --listen-client-urls=http://0.0.0.0:2379
                    - --advertise-client-urls=http://$(NAME).db:2379
                    - --initial-advertise-peer-urls=http://$(NAME).db:2380
                    - --initial-cluster=db-0=http://db-0.db:2380,db-1=http://db-1.db:2380,db-2=http://db-2.db:2380
                    - --data-dir=/data
                  volumeMounts: [{name: data, mountPath: /data}]
                  readinessProbe: {httpGet: {path: /readyz, port: 2379}, periodSeconds: 2}
              volumes: [{name: data, emptyDir: {}}]
  - await: {object: pods, labels: {app: db}, condition: Ready, count: 3, within: 1m}
  - partition: {object: pod/db-0, for: 30s}
  - await: {object: pod/db-0, condition: Ready=False, within: 25s}
  - expect: {object: pod/db-1, condition: Ready}
  - await: {object: pod/db-0, condition: Ready, within: 1m}
  # A policy stops new connections only, so the member has to start anew.
  - apply:
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: only-dns}
      spec:
        podSelector: {matchLabels: {statefulset.kubernetes.io/pod-name: db-0}}
        policyTypes: [Ingress, Egress]
        egress: [{ports: [{port: 53, protocol: UDP}]}]
  - exit: {object: pod/db-0, code: 1}
  - await: {object: pod/db-0, condition: Ready=False, within: 5s}
  - {name: kept-out, keep: {object: pod/db-0, condition: Ready=False, for: 40s}}
  - expect: {object: pod/db-1, condition: Ready}
  - delete: {object: networkpolicy/only-dns}
  - await: {object: pod/db-0, condition: Ready, within: 1m}
  - expect: {object: pod/db-2, as: victim}
  - node: {name: $victim, state: down}
  - keep: {object: pod/db-1, condition: Ready, for: 15s}
  - expect: {object: pod/db-0, as: other}
  - node: {name: $other, state: down}
  - name: no-quorum
    await: {object: pod/db-1, condition: Ready=False, within: 15s}
