apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: manager}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: seen}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: {{ .Values.mode }}}}
  - {apiVersion: v1, kind: Secret, metadata: {name: password}, stringData: {password: {{ randAlphaNum 12 | quote }}}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: shop}
    rules: [{apiGroups: ["", admissionregistration.k8s.io], resources: [configmaps, validatingwebhookconfigurations], verbs: [patch]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: shop}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: shop}
    subjects: [{kind: ServiceAccount, name: manager, namespace: {{ .Release.Namespace }}}]
  - {apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {selector: {app: manager}, ports: [{port: 443, targetPort: 9443}]}}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: shop}
    webhooks:
      - name: quotas.shop.test
        admissionReviewVersions: [v1]
        sideEffects: None
        clientConfig: {service: {name: hook, namespace: {{ .Release.Namespace }}, path: /allow}}
        rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [resourcequotas]}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: manager}
    spec:
      selector: {matchLabels: {app: manager}}
      template:
        metadata: {labels: {app: manager}}
        spec:
          serviceAccountName: manager
          volumes: [{name: settings, configMap: {name: settings}}, {name: scratch, emptyDir: {}}]
          containers:
            - name: manager
              image: registry.test:5000/shop/manager:{{ .Chart.AppVersion }}
              command: [/manager]
              args: [--in=$(NAMESPACE)]
              env:
                - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
                - {name: PASSWORD, valueFrom: {secretKeyRef: {name: {{ .Values.secret }}, key: password}}}
              resources: {requests: {cpu: {{ .Values.cpu }}}}
              volumeMounts:
                - {name: settings, mountPath: /etc/shop}
                - {name: settings, mountPath: /etc/first-mode, subPath: mode}
                - {name: scratch, mountPath: /scratch}
              readinessProbe: {tcpSocket: {port: 9443}, periodSeconds: 1}
              livenessProbe: {httpGet: {path: /healthz, port: 8081}, periodSeconds: 2}
            - {name: sidecar, image: proxy}
