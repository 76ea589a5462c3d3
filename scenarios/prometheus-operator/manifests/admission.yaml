# A self-signed certificate for admission.default.svc. Its key guards nothing outside a simulation.
apiVersion: v1
kind: Secret
metadata: {name: admission}
data:
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJvVENDQVVlZ0F3SUJBZ0lVV0pBSnBJdkMzRTYvUTZCU2NnQnRwa1JqMVlJd0NnWUlLb1pJemowRUF3SXcKRkRFU01CQUdBMVVFQXd3SllXUnRhWE56YVc5dU1DQVhEVEkyTVRJeU56RXdOVEF4TmxvWUR6SXhNall4TWpBegpNVEExTURFMldqQVVNUkl3RUFZRFZRUUREQWxoWkcxcGMzTnBiMjR3V1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPClBRTUJCd05DQUFRNHJpbTFiOHpkZU5qK2Q0SWZ5cU1JaXdjMEFYTHk5c2RnSGRsQWlTbVpERjJIMTkxODF3YUwKamhERmRmRXRCbVBDTzZZZEkrdXlaTk5RakZYdVo4di9vM1V3Y3pBZEJnTlZIUTRFRmdRVUJvNThvcGhja05lMwpWUm9jYWptU09pRSthd013SHdZRFZSMGpCQmd3Rm9BVUJvNThvcGhja05lM1ZSb2Nham1TT2lFK2F3TXdEd1lEClZSMFRBUUgvQkFVd0F3RUIvekFnQmdOVkhSRUVHVEFYZ2hWaFpHMXBjM05wYjI0dVpHVm1ZWFZzZEM1emRtTXcKQ2dZSUtvWkl6ajBFQXdJRFNBQXdSUUlnT0EzaVp3M2huWWZCRWppT1lSY1NtVlhycUowTkFDU3lFSHZvaEVubQpTOTBDSVFERUxCWDhGMWFTTHFiVzBTUnRycFIxOGF0UnhtTkhFdVBSOXErWHNGZmpRdz09Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
  tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ2IyYUczTkNaWlJWeThKL0UKaEt6Q3lwQ1FwK3NTM1JNRU5ZdGRZbWJVYStDaFJBTkNBQVE0cmltMWI4emRlTmorZDRJZnlxTUlpd2MwQVhMeQo5c2RnSGRsQWlTbVpERjJIMTkxODF3YUxqaERGZGZFdEJtUENPNllkSSt1eVpOTlFqRlh1Wjh2LwotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: admission}
spec:
  selector: {matchLabels: {app: admission}}
  template:
    metadata: {labels: {app: admission}}
    spec:
      volumes: [{name: tls, secret: {secretName: admission}}]
      containers:
        - name: webhook
          image: prometheus-operator/admission-webhook:v0.91.0
          args: [--web.enable-tls=true, --web.cert-file=/tls/tls.crt, --web.key-file=/tls/tls.key]
          volumeMounts: [{name: tls, mountPath: /tls}]
          readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1}
---
apiVersion: v1
kind: Service
metadata: {name: admission}
spec:
  selector: {app: admission}
  ports: [{port: 443, targetPort: 8443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: prometheus-rules}
webhooks:
  - name: rules.monitoring.coreos.com
    admissionReviewVersions: [v1]
    sideEffects: None
    rules: [{apiGroups: [monitoring.coreos.com], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [prometheusrules]}]
    clientConfig:
      service: {namespace: default, name: admission, path: /admission-prometheusrules/validate}
      caBundle: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJvVENDQVVlZ0F3SUJBZ0lVV0pBSnBJdkMzRTYvUTZCU2NnQnRwa1JqMVlJd0NnWUlLb1pJemowRUF3SXcKRkRFU01CQUdBMVVFQXd3SllXUnRhWE56YVc5dU1DQVhEVEkyTVRJeU56RXdOVEF4TmxvWUR6SXhNall4TWpBegpNVEExTURFMldqQVVNUkl3RUFZRFZRUUREQWxoWkcxcGMzTnBiMjR3V1RBVEJnY3Foa2pPUFFJQkJnZ3Foa2pPClBRTUJCd05DQUFRNHJpbTFiOHpkZU5qK2Q0SWZ5cU1JaXdjMEFYTHk5c2RnSGRsQWlTbVpERjJIMTkxODF3YUwKamhERmRmRXRCbVBDTzZZZEkrdXlaTk5RakZYdVo4di9vM1V3Y3pBZEJnTlZIUTRFRmdRVUJvNThvcGhja05lMwpWUm9jYWptU09pRSthd013SHdZRFZSMGpCQmd3Rm9BVUJvNThvcGhja05lM1ZSb2Nham1TT2lFK2F3TXdEd1lEClZSMFRBUUgvQkFVd0F3RUIvekFnQmdOVkhSRUVHVEFYZ2hWaFpHMXBjM05wYjI0dVpHVm1ZWFZzZEM1emRtTXcKQ2dZSUtvWkl6ajBFQXdJRFNBQXdSUUlnT0EzaVp3M2huWWZCRWppT1lSY1NtVlhycUowTkFDU3lFSHZvaEVubQpTOTBDSVFERUxCWDhGMWFTTHFiVzBTUnRycFIxOGF0UnhtTkhFdVBSOXErWHNGZmpRdz09Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
