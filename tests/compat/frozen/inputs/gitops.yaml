# A controller applies the change some time after the push, so name what must arrive.
#   GIT_SHA=$(git rev-parse HEAD) ciwait -f gitops.yaml
defaults:
  timeout: 15m
waits:
  - resource: applications.argoproj.io/shop
    namespace: argocd
    revision: ${GIT_SHA}
  - resource: kustomizations.kustomize.toolkit.fluxcd.io/platform
    namespace: flux-system
    revision: ${GIT_SHA}
  - resource: deployment/api
    namespace: ${NAMESPACE:-shop}
    image: shop/api:${GIT_SHA}
