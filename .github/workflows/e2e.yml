name: End to end

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  kind:
    name: Real deploys on kind
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          cache: pip
          cache-dependency-path: requirements/dev.txt
      - uses: helm/kind-action@v1
        with:
          cluster_name: e2e
      - name: Pull the test images once
        # A slow first pull would hold up every scenario's own.
        run: |
          for image in busybox:1.36 busybox:1.37 python:3.12-alpine nginx:1.27-alpine redis:7-alpine; do
            docker exec e2e-control-plane crictl pull "docker.io/library/$image"
          done
      - name: Run the scenarios
        run: |
          export E2E_KUBECONFIG="$RUNNER_TEMP/kubeconfig"
          kind get kubeconfig --name e2e > "$E2E_KUBECONFIG"
          make e2e ARGS="--basetemp=$RUNNER_TEMP/e2e"
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: e2e-reports
          path: ${{ runner.temp }}/e2e/scenarios0

  actions:
    name: Both actions
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: helm/kind-action@v1
      - run: kubectl config view --minify --flatten > "$RUNNER_TEMP/kubeconfig"
      - id: runner
        uses: ./runner
        with:
          namespace: kube-system
          resources: deployment/coredns
      - id: container
        name: The container action, which cannot reach kind
        uses: ./
        continue-on-error: true
        with:
          kubeconfig: ${{ runner.temp }}/kubeconfig
          resources: deployment/coredns
          report: container.json
          args: --connect-timeout 2s
      - name: Check their outputs
        env:
          RESULTS: ${{ steps.runner.outputs.result }} ${{ steps.container.outputs.result }}
          REPORT: ${{ steps.container.outputs.report }}
        run: |
          test "$RESULTS" = "passed error"
          grep -q loopback "$REPORT"
