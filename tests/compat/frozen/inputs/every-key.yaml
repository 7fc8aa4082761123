# Every key of a wait file, in each of its forms.
x-slow: &slow {timeout: 1h30m, creation-timeout: 90}
.hidden: ignored
defaults:
  namespace: shop
  timeout: 10m
rules:
  - apiVersion: db.example.com/v1
    kind: Database
    current: status.phase == 'Running'
    failed: status.phase == 'Error'
    inProgress: status.phase == 'Creating'
waits:
  - job/shorthand
  - name: api is out
    resource: deployments.v1.apps/api
    namespace: ${NAMESPACE:-web}
    context: staging
    state: ready
    condition: Available
    jsonpath: "{.status.readyReplicas}=3"
    cel: status.updatedReplicas >= 2
    fail-on: condition=ReplicaFailure
    timeout: 7m
    creation-timeout: 2m
    optional: true
    min-ready: 75%
    generation: 7
    image: shop/api:${GIT_SHA}
    check-generation: false
    stable-for: 30s
    drain: true
    fail-mode: immediate
    failures-allowed: 5
    grace: 2m
    blocking: false
    no-activity-timeout: 4m
    events: true
    logs: {mode: follow, containers: [app, proxy], skip-containers: agent, regex: WARN|ERROR, tail: 50}
  - resource: pods
    namespace: "*"
    selectors: ["app=worker", "tier in (a,b)", "!canary"]
    field-selector: status.phase=Running
    count: 3
    minReady: 2
    fail_mode: ignore
    logs: {regex: {proxy: "5\\d\\d"}}
  - resource: {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: tls, namespace: edge}}
    context: [prod-eu, prod-us]
    condition: [Ready, Issuing=False]
    jsonpath: ["{.status.notAfter}", "{.status.revision}!=1"]
    cel: ["has(status.notBefore)", "status.revision > 1"]
    fail-on: [{condition: Denied}, {jsonpath: "{.status.phase}=Failed"}, {cel: "has(status.error)"}]
    fail-mode: hope
    logs: none
  - resource: applications.argoproj.io/shop
    revision: ${GIT_SHA}
    <<: *slow
  - resource: configmaps
    selectors: {release: shop}
    state: exists
    optional: yes
    logs: on-failure
  - resource: pvc/scratch
    state: deleted
    timeout: 0
    no-activity-timeout: 0
---
- resource: job/in-a-list
---
resource: job/alone
---
defaults:
  grace: 45s
