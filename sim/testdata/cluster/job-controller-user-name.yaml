# On a real cluster, with --use-service-account-credentials, as kubeadm sets it, each built-in controller acts as its own
# service account in kube-system (staging/src/k8s.io/controller-manager/pkg/clientbuilder/client_builder_dynamic.go).
apiVersion: lockstep/v1
kind: Scenario
name: job-controller-user-name
pods:
  - {run: 2s}
steps:
  - apply:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: only-jobs-make-pods}
        spec:
          matchConstraints:
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
          validations:
            - expression: >-
                request.userInfo.username == "system:serviceaccount:kube-system:job-controller" &&
                !("system:masters" in request.userInfo.groups)
              messageExpression: '"not the Job controller: " + request.userInfo.username + " in " + request.userInfo.groups.join(",")'
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: only-jobs-make-pods}
        spec: {policyName: only-jobs-make-pods, validationActions: [Deny]}
  - sleep: 5s
  - name: policy-in-force
    apply: {apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {containers: [{name: main, image: app}]}}
    rejected: not the Job controller
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: work}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: main, image: worker}]
  - name: complete
    await: {object: job/work, condition: Complete, within: 30s}
