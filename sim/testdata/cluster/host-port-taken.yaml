# On a real cluster, a kubelet rejects a pod whose host port is in use, with the reason NodePorts
# (pkg/kubelet/lifecycle/predicate.go, and AdmissionCheck in pkg/scheduler/eventhandlers.go).
apiVersion: lockstep/v1
kind: Scenario
name: host-port-taken
steps:
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: first}
      spec: &spec
        nodeName: node-0
        containers: [{name: main, image: proxy, ports: [{containerPort: 80, hostPort: 8080}]}]
  - await: {object: pod/first, condition: Ready, within: 30s}
  - apply: {apiVersion: v1, kind: Pod, metadata: {name: second}, spec: *spec}
  - name: rejected
    await: {object: pod/second, match: {status: {phase: Failed, reason: NodePorts}}, within: 30s}
  - expect: {object: pod/first, condition: Ready}
