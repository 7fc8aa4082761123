# Teach ciwait a kind once, and every wait on it uses the rule. Needs the cel extra.
rules:
  - apiVersion: db.example.com/v1
    kind: Database
    current: status.phase == 'Running' && status.replicas == spec.replicas
    failed: status.phase == 'Error'
waits:
  - resource: databases.db.example.com/orders
  - resource: deployment/api
    cel: status.readyReplicas >= 2
