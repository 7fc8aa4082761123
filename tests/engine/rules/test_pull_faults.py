"""Pull faults as each runtime reports them, over time."""

import pytest

from tests.support.deploys import blames
from tests.support.manifests import deployment
from tests.support.virtual.scripts import cannot_pull

TOKEN = 'failed to authorize: failed to fetch oauth token: Post "https://r/token": i/o EOF'
SHORT_NAME = 'Failed to inspect image "": short name mode is enforcing, but image name x is vague'
MODEL = "reg.example/shop/model:7"


def test_a_token_endpoint_that_times_out_twice_is_a_hiccup(ciwait, cluster, site):
    script = cannot_pull(error=TOKEN, until=lambda: cluster.timeline.now > 25)
    site.apply(deployment("web", play=script))
    assert ciwait("deploy/web").finish(0).seconds > 25


@pytest.mark.parametrize(
    ("reason", "error", "cause", "seconds"),
    [
        ("SignatureValidationFailed", "Source image rejected: no signature", "image-rejected", 12),
        ("RegistryUnavailable", "the registry is unavailable", "registry-unreachable", 120),
        ("ImageInspectError", SHORT_NAME, "image-rejected", 12),
        ("ImageInspectError", "layer not known", "image-storage", 120),
    ],
)
def test_cri_o_has_reasons_of_its_own(ciwait, cluster, pods, reason, error, cause, seconds):
    pod = pods.create("web")
    container = pod["spec"]["containers"][0]
    prefix = (
        "" if reason == "ImageInspectError" else f'Failed to pull image "{container["image"]}": '
    )

    def attempt():
        pods.event(pod, "Failed", prefix + error, container=container["name"])
        pods.hold(pod, reason, error)

    for moment in range(0, 200, 12):
        cluster.at(moment, attempt)
    run = blames(ciwait("pod/web", within=200), 1, cause, error)
    assert run.seconds == pytest.approx(seconds, abs=1)


def test_an_inspection_that_keeps_failing_needs_no_events(ciwait, pods):
    pods.hold(pods.create("web"), "ImageInspectError", SHORT_NAME)
    blames(ciwait("pod/web"), 1, "image-rejected")


def test_an_image_volumes_own_image_is_named(ciwait, cluster, pods):
    volumes = [{"name": "model", "image": {"reference": MODEL}}]
    pod = cluster.patch(pods.create("web"), {"spec": {"volumes": volumes}})

    def attempt():
        pods.event(pod, "Failed", f'Failed to pull image "{MODEL}": {MODEL}: not found')
        pods.hold(pod, "ImagePullBackOff", f'Back-off pulling image "{MODEL}"')

    for moment in (0, 12):
        cluster.at(moment, attempt)
    blames(ciwait("pod/web"), 1, "image-not-found", f"does not exist: {MODEL} (an image volume)")
