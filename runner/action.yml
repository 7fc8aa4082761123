name: ciwait on the runner
description: >-
  Check that a Kubernetes deploy works, and say what broke. Runs without a container, so it
  reaches local clusters and cloud login plugins, and works on macOS and Windows.

inputs:
  run:
    description: The deploy command, as a bash script. Whatever it deploys is judged.
  since:
    description: Judge whatever an earlier step deployed since then, such as `10m` or a time.
  file:
    description: Wait files or manifests, one a line. Each is a file, a folder or a glob.
  waits:
    description: A wait file's YAML, inline.
  resources:
    description: What to wait for, such as `deployment/api job/migrate`.
  release:
    description: Helm releases to wait for, one a line. They are read from the cluster.
  kubeconfig:
    description: A kubeconfig's path, or its content (plain or base64). Otherwise KUBECONFIG is used.
  github-oidc:
    description: Log in with the job's identity token for this audience. Needs the id-token permission.
  context:
    description: The kubeconfig context.
  namespace:
    description: The namespace of waits that name none.
  selectors:
    description: Label selectors, separated by commas or one a line. All must match.
  condition:
    description: Conditions to wait for instead of readiness, as `Type` or `Type=Value`, one a line.
  timeout:
    description: How long to wait, in seconds or as `90s` or `10m`. Otherwise 5m.
  creation-timeout:
    description: How long an object may take to appear. Otherwise 60s.
  junit:
    description: Where to write the JUnit XML report.
    default: ciwait-junit.xml
  report:
    description: Where to write the JSON report.
  evidence:
    description: A folder for the logs, events and objects of what did not pass.
  comment:
    description: If `true`, keep the summary in a comment on the pull request. Needs `pull-requests` write.
  github-token:
    description: The token for `comment`.
    default: ${{ github.token }}
  comment-key:
    description: What tells this job's comment from those of the other jobs in its matrix.
    default: ${{ strategy.job-index }}
  args:
    description: Any other arguments. They are split as a shell would, and never run by one.

outputs:
  result:
    description: One of passed, failed, timed-out, invalid, error and cancelled.
    value: ${{ steps.ciwait.outputs.result }}
  passed:
    description: The number of waits that passed.
    value: ${{ steps.ciwait.outputs.passed }}
  failed:
    description: The number of blocking waits that failed, timed out or could not be read.
    value: ${{ steps.ciwait.outputs.failed }}
  duration:
    description: The run's length in seconds.
    value: ${{ steps.ciwait.outputs.duration }}
  junit:
    description: The JUnit report's path, if it was written.
    value: ${{ steps.ciwait.outputs.junit }}
  report:
    description: The JSON report's path, if it was written.
    value: ${{ steps.ciwait.outputs.report }}
  values:
    description: What each wait's `jsonpath` checks saw, as JSON with a list for each wait's name.
    value: ${{ steps.ciwait.outputs.values }}

runs:
  using: composite
  steps:
    - id: found
      name: Look for a Python
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/find-python.sh"

    - id: fetched
      if: steps.found.outputs.path == ''
      uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
      with:
        python-version: "3.13"
        update-environment: false # later steps keep their own Python

    - id: install
      name: Install ciwait
      shell: bash
      env:
        FOUND_PYTHON: ${{ steps.found.outputs.path }}
        FETCHED_PYTHON: ${{ steps.fetched.outputs.python-path }}
      run: bash "$GITHUB_ACTION_PATH/install.sh"

    - id: ciwait
      name: Wait
      shell: bash
      env:
        CIWAIT_ACTION: runner
        CIWAIT_PYTHON: ${{ steps.install.outputs.python }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_FILE: ${{ inputs.file }}
        INPUT_WAITS: ${{ inputs.waits }}
        INPUT_RESOURCES: ${{ inputs.resources }}
        INPUT_RELEASE: ${{ inputs.release }}
        INPUT_KUBECONFIG: ${{ inputs.kubeconfig }}
        INPUT_GITHUB_OIDC: ${{ inputs.github-oidc }}
        INPUT_CONTEXT: ${{ inputs.context }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_SELECTORS: ${{ inputs.selectors }}
        INPUT_CONDITION: ${{ inputs.condition }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_CREATION_TIMEOUT: ${{ inputs.creation-timeout }}
        INPUT_JUNIT: ${{ inputs.junit }}
        INPUT_REPORT: ${{ inputs.report }}
        INPUT_EVIDENCE: ${{ inputs.evidence }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_ARGS: ${{ inputs.args }}
      # exec, because a cancelled job signals only the step's first process.
      run: exec "$CIWAIT_PYTHON" -I -X utf8 "$GITHUB_ACTION_PATH/../entrypoint.py"
