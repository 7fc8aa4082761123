"""What to do when the container action's isolation is the likely cause of an error."""

from collections.abc import Mapping

LOOPBACK = "cannot reach the runner's loopback address:"
NO_PLUGIN = "cannot run the runner's programs:"
# The new file has a name of its own, since the shell would empty one that kubectl is to read.
COPY_KUBECONFIG = (
    'kubectl config view --raw --flatten > "$RUNNER_TEMP/ciwait.kubeconfig" && '
    'echo "KUBECONFIG=$RUNNER_TEMP/ciwait.kubeconfig" >> "$GITHUB_ENV"'
)
NO_FILE = (
    f"cannot see the runner's home folder. Add this step before it: `- run: {COPY_KUBECONFIG}`. "
    "Or give the `kubeconfig` input the content, with its certificates inline, or"
)


def advice(limit: str, environ: Mapping[str, str]) -> str:
    """A sentence to append to an error, or nothing outside the container action."""
    if environ.get("CIWAIT_ACTION") != "container":
        return ""
    repository = environ.get("GITHUB_ACTION_REPOSITORY") or "OWNER/ciwait"
    action = f"{repository}/runner@{environ.get('GITHUB_ACTION_REF') or 'v1'}"
    return f". The container action {limit} use {action}, which runs on the runner itself"
