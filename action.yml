name: ciwait
description: Check that a Kubernetes deploy works, and say what broke.
branding:
  icon: clock
  color: blue

inputs:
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
  passed:
    description: The number of waits that passed.
  failed:
    description: The number of blocking waits that failed, timed out or could not be read.
  duration:
    description: The run's length in seconds.
  junit:
    description: The JUnit report's path, if it was written.
  report:
    description: The JSON report's path, if it was written.
  values:
    description: What each wait's `jsonpath` checks saw, as JSON with a list for each wait's name.

runs:
  using: docker
  # A release replaces this with its published image.
  image: Dockerfile
  # Runners in Kubernetes mode refuse an action that names no entry point.
  entrypoint: /entrypoint.py
  # Otherwise the input `args` would become the command line, which those runners give to a shell.
  args: []
