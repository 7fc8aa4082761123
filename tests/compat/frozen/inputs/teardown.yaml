# Wait until a preview environment is gone. What is already gone passes.
defaults:
  state: deleted
  timeout: 10m
waits:
  - name: preview namespace
    resource: namespace/preview-${PR_NUMBER}
  - name: preview volumes
    resource: persistentvolumes
    selectors: {preview: "${PR_NUMBER}"}
