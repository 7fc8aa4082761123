# Show a migration's output as it runs, and only the API's warnings.
defaults:
  logs: {mode: follow, skip-containers: [istio-proxy]}
waits:
  - resource: job/migrate
    events: true
  - resource: deployment/api
    logs: {regex: WARN|ERROR, tail: 50}
