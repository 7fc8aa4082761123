# Selectors are live: pods that appear during the wait count too.
resource: pods
namespace: shop
selectors:
  - app=worker
  - tier in (batch,web)
count: 4
min-ready: 75%
