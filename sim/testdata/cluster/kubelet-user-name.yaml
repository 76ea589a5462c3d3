# On a real cluster, a kubelet acts as system:node:NAME in the group system:nodes
# (pkg/auth/nodeidentifier/default.go, pkg/kubelet/certificate/kubelet.go).
apiVersion: lockstep/v1
kind: Scenario
name: kubelet-user-name
steps:
  - apply:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: own-node-reports}
        spec:
          matchConstraints:
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods/status]}]
          validations:
            - expression: >-
                request.userInfo.username == "system:node:" + object.spec.nodeName &&
                "system:nodes" in request.userInfo.groups && !("system:masters" in request.userInfo.groups)
              messageExpression: '"not its node: " + request.userInfo.username + " in " + request.userInfo.groups.join(",")'
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: own-node-reports}
        spec: {policyName: own-node-reports, validationActions: [Deny]}
  - sleep: 5s
  - apply:
      apiVersion: v1
      kind: Pod
      metadata: {name: app}
      spec:
        nodeName: node-1
        containers: [{name: main, image: app}]
  - name: policy-in-force
    patch: {object: pod/app, condition: Inspected}
    rejected: not its node
  - name: runs
    await: {object: pod/app, condition: Ready, within: 30s}
