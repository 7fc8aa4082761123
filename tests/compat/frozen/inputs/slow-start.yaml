# Tune how much trouble a deploy may show before it counts as failed.
waits:
  - resource: statefulset/search
    timeout: 30m
    no-activity-timeout: 5m
    failures-allowed: 6
  - resource: deployment/api
    grace: 3m # its Secret is synced from a vault
    stable-for: 30s
    drain: true
  - resource: deployment/metrics
    blocking: false
  - resource: job/seed-data
    optional: true
