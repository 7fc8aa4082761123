# A migration, then two services. Each kind has its own meaning of ready.
#   ciwait -f release.yaml --junit junit.xml
defaults:
  namespace: shop
  timeout: 5m
waits:
  - name: schema migrated
    resource: job/migrate
  - resource: deployment/api
  - resource: statefulset/db
    timeout: 10m
