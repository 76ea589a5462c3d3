apiVersion: apps.kruise.io/v1beta1
kind: BroadcastJob
metadata: {name: sweep}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: sweeper}]
