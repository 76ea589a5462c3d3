apiVersion: v1
kind: Service
metadata: {name: cloud}
spec: {selector: {app: cloud}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: cloud}
spec:
  selector: {matchLabels: {app: cloud}}
  template:
    metadata: {labels: {app: cloud}}
    spec:
      volumes: [{name: shared, emptyDir: {}}]
      initContainers:
        - {name: prepare, image: busybox, command: [sh, -c, printf north >/shared/region], volumeMounts: [{name: shared, mountPath: /shared}]}
      containers:
        - {name: cloud, image: "shop-cloud:latest", volumeMounts: [{name: shared, mountPath: /shared}]}
