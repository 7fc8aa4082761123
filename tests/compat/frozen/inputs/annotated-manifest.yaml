# No wait file: the manifest carries its own settings.
#   kubectl apply -f annotated-manifest.yaml && ciwait -f annotated-manifest.yaml
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    ciwait/timeout: 15m
    ciwait/logs: follow
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: busybox:1.36
          command: [echo, migrated]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: feature-flags
  annotations:
    ciwait/skip: "true"
data:
  checkout: "on"
