apiVersion: lockstep/v1
kind: Scenario
name: service-routes
description: A Service leads to its ready pods and to no other, and a StatefulSet's pods have names of their own.
pods:
  - {labels: {apps.kubernetes.io/pod-index: "0"}, http: [{port: 8080, path: /who, body: zero}]}
  - {labels: {apps.kubernetes.io/pod-index: "1"}, http: [{port: 8080, path: /who, body: one}]}
steps:
  - apply:
      - {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}}
      - {apiVersion: v1, kind: Service, metadata: {name: peers}, spec: {selector: {app: web}, clusterIP: None}}
      - {apiVersion: v1, kind: Service, metadata: {name: alias}, spec: {type: ExternalName, externalName: web.default.svc.cluster.local}}
      - apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: web}
        spec:
          serviceName: peers
          replicas: 2
          selector: {matchLabels: {app: web}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers:
                - name: main
                  image: web
                  ports: [{name: http, containerPort: 8080}]
                  readinessProbe: {httpGet: {path: /ready, port: http}, periodSeconds: 1}
  - await: {object: statefulset/web, match: {status: {readyReplicas: 2}}, within: 30s}
  - containers: {object: pod/web-0, http: [{path: /ready, status: 503}]}
  - await: {object: pod/web-0, condition: Ready=False, notBefore: 2s, within: 10s}
  - await: {object: events, match: {reason: Unhealthy, type: Warning, source: {component: kubelet}}, count: 1, within: 5s}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: client}
      spec:
        restartPolicy: Never
        containers:
          - name: main
            image: busybox
            command:
              - sh
              - -c
              - |
                exec > /dev/termination-log
                for url in web web.default web alias $WEB_SERVICE_HOST web-1.peers:8080; do wget -qO- http://$url/who; done
                nslookup web-0.peers > /dev/null || echo -n " no name"
                nc -z web 81 || echo -n " no port"
  - await: {object: pod/client, match: {status: {phase: Succeeded}}, within: 30s}
  - expect: {object: pod/client, match: {status: {containerStatuses: [{state: {terminated: {message: oneoneoneoneoneone no name no port}}}]}}}
  - containers: {object: pod/web-1, ready: false}
  - expect: {object: pod/web-1, condition: Ready=False}
  - await: {object: endpointslices, labels: {kubernetes.io/service-name: web}, cel: "size(self.endpoints) == 2 && self.endpoints.all(e, !e.conditions.ready)", within: 10s}
