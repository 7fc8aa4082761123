# Say what done means with conditions or JSONPath, and what failure looks like.
waits:
  - resource:
      apiVersion: cert-manager.io/v1
      kind: Certificate
      metadata: {name: api-tls, namespace: shop}
    condition: Ready
  - resource: clusteroperators.config.openshift.io/ingress
    condition: [Available=True, Degraded=False]
  - resource: service/gateway
    jsonpath: "{.status.loadBalancer.ingress[0].hostname}"
  - resource: backups.velero.io/before-upgrade
    jsonpath: "{.status.phase}=Completed"
    fail-on:
      - jsonpath: "{.status.phase}=Failed"
      - jsonpath: "{.status.phase}=PartiallyFailed"
