apiVersion: lockstep/v1
kind: Scenario
name: pod-environment
description: What a kubelet tells a container of itself and of Services.
x-pod: &c {name: c, image: busybox, terminationMessagePolicy: FallbackToLogsOnError}
steps:
  - apply: {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {ports: [{name: sql, port: 5432}]}}
  - sleep: 1s
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: expand}, spec: {restartPolicy: Never, containers: [{<<: *c, env: [{name: URL, value: "http://$(DB_SERVICE_HOST):$(DB_SERVICE_PORT)"}], command: [sh, -c, 'echo "URL=$URL" > /dev/termination-log']}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: links}, spec: {restartPolicy: Never, containers: [{<<: *c, command: [sh, -c, 'echo "DB_SERVICE_HOST=$DB_SERVICE_HOST DB_PORT=$DB_PORT DB_SERVICE_PORT_SQL=$DB_SERVICE_PORT_SQL" > /dev/termination-log']}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: etc}, spec: {restartPolicy: Never, containers: [{<<: *c, command: [sh, -ec, 'cat /etc/resolv.conf /etc/hosts > /dev/null; cat /etc/hostname > /dev/termination-log']}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: alias}, spec: {restartPolicy: Never, hostAliases: [{ip: 10.9.9.9, hostnames: [legacy]}], containers: [{<<: *c, image: debian, command: [sh, -c, 'getent hosts legacy > /dev/termination-log']}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: override}, spec: {restartPolicy: Never, hostnameOverride: other, containers: [{<<: *c, command: [sh, -c, 'hostname > /dev/termination-log']}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: fqdn}, spec: {restartPolicy: Never, hostname: h, subdomain: sub, setHostnameAsFQDN: true, containers: [{<<: *c, command: [sh, -c, 'hostname > /dev/termination-log']}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: user}, spec: {restartPolicy: Never, securityContext: {runAsUser: 1000}, containers: [{<<: *c, command: [sh, -c, 'id -u > /dev/termination-log']}]}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: envfile}
        spec:
          restartPolicy: Never
          volumes: [{name: v, emptyDir: {}}]
          initContainers: [{name: i, image: busybox, command: [sh, -c, "echo \"A='1'\" > /v/env"], volumeMounts: [{name: v, mountPath: /v}]}]
          containers: [{<<: *c, env: [{name: A, valueFrom: {fileKeyRef: {volumeName: v, path: env, key: A}}}], command: [sh, -c, 'echo "A=$A" > /dev/termination-log']}]
  - await: {object: pods, match: {status: {phase: Succeeded}}, count: 8, within: 20s}
  - expect: {object: pod/expand, cel: 'self.status.containerStatuses[0].state.terminated.message.matches(r"^URL=http://\d+\.96\.\d+\.\d+:5432\n$")'}
  - expect: {object: pod/links, cel: 'self.status.containerStatuses[0].state.terminated.message.matches(r"DB_PORT=tcp://\d+\.96\.\d+\.\d+:5432 DB_SERVICE_PORT_SQL=5432")'}
  - expect: {object: pod/etc, cel: 'self.status.containerStatuses[0].state.terminated.message.matches(r"^etc\n$")'}
  - expect: {object: pod/alias, cel: 'self.status.containerStatuses[0].state.terminated.message.matches(r"^10\.9\.9\.9 +legacy\n$")'}
  - expect: {object: pod/override, cel: 'self.status.containerStatuses[0].state.terminated.message.matches(r"^other\n$")'}
  - expect: {object: pod/fqdn, cel: 'self.status.containerStatuses[0].state.terminated.message.matches(r"^h\.sub\.default\.svc\.cluster\.local\n$")'}
  - expect: {object: pod/user, cel: 'self.status.containerStatuses[0].state.terminated.message.matches(r"^1000\n$")'}
  - expect: {object: pod/envfile, cel: 'self.status.containerStatuses[0].state.terminated.message.matches(r"^A=1\n$")'}
