# One gate over two clusters: each wait runs once in each context.
defaults:
  context: [prod-eu, prod-us]
  namespace: shop
waits:
  - resource: deployment/api
  - resource: job/migrate
    context: prod-eu
