"""What the log says while a run goes on."""

from tests.support.deploys import (
    V1,
    started,
)
from tests.support.manifests import deployment


def test_the_log_shows_a_pods_state_and_repeats_what_is_outstanding(ciwait, site, pods):
    pod = site.launch(deployment("web"))
    run = started(ciwait, "deploy/web", "--progress-interval=1s")
    pods.hold(pod, "ContainerCreating")
    pods.event(pod, "Pulling", f'Pulling image "{V1}"', type="Normal", container="app")
    run.wait_for("(?i)pulling")
    run.wait_for("still .*Deployment/web")
    pods.ready(pod)
    run.finish(0)
