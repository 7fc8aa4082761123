# Every ciwait/ and werf.io/ annotation, and the Helm hooks that change a plan.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  annotations:
    ciwait/name: api is out
    ciwait/namespace: web
    ciwait/context: staging
    ciwait/state: ready
    ciwait/condition: "[Available, Progressing]"
    ciwait/jsonpath: "{.status.readyReplicas}=3"
    ciwait/cel: status.updatedReplicas >= 2
    ciwait/fail-on: condition=ReplicaFailure
    ciwait/timeout: 7m
    ciwait/creation-timeout: 2m
    ciwait/optional: "true"
    ciwait/min-ready: 75%
    ciwait/generation: "7"
    ciwait/image: shop/api:2
    ciwait/check-generation: "false"
    ciwait/stable-for: 30s
    ciwait/drain: "true"
    ciwait/fail-mode: immediate
    ciwait/failures-allowed: "5"
    ciwait/grace: 2m
    ciwait/blocking: "false"
    ciwait/no-activity-timeout: 4m
    ciwait/logs: "{mode: follow, skip-containers: [proxy], tail: 50}"
    ciwait/events: "true"
spec:
  template:
    spec:
      containers: [{name: app, image: "shop/api:2"}]
---
apiVersion: batch/v1
kind: Job
metadata:
  generateName: seed-
  annotations:
    ciwait/resource: pods
    ciwait/selectors: app=seed
    ciwait/field-selector: spec.nodeName=node-1
    ciwait/count: "2"
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: shop
  namespace: argocd
  annotations: {ciwait/revision: 9fceb02}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: flags
  annotations: {ciwait/skip: "true"}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  annotations:
    werf.io/track-termination-mode: NonBlocking
    werf.io/fail-mode: FailWholeDeployProcessImmediately
    werf.io/failures-allowed-per-replica: "2"
    werf.io/no-activity-timeout: 90s
    werf.io/ignore-readiness-probe-fails-for-db: 2m
    werf.io/skip-logs-for-containers: proxy,agent
    werf.io/show-logs-only-for-containers: db
    werf.io/log-regex: "[[:upper:]]+"
    werf.io/log-regex-for-db: FATAL
    werf.io/show-service-messages: "true"
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: agent
  annotations:
    werf.io/track-termination-mode: WaitUntilResourceReady
    werf.io/fail-mode: IgnoreAndContinueDeployProcess
    werf.io/skip-logs: "true"
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-delete-policy: hook-succeeded
    werf.io/fail-mode: HopeUntilEndOfDeployProcess
---
apiVersion: v1
kind: Pod
metadata:
  name: smoke-test
  annotations: {helm.sh/hook: test}
