"""Why an image cannot be pulled."""

import json
from pathlib import Path

import pytest

from ciwait.rules.pods.faults.pull_errors import classify_pull_error


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ("manifest for x not found: manifest unknown", "image-not-found"),
        ("no match for platform in manifest: not found", "image-not-found"),
        ("unexpected status from HEAD request: 404 Not Found", "image-not-found"),
        (
            "pull access denied, repository does not exist or may require login",
            "image-unauthorized",
        ),
        ("failed to fetch anonymous token: unexpected status: 403 Forbidden", "image-unauthorized"),
        ("unexpected status from HEAD request: 503 Service Unavailable", "registry-unreachable"),
        ("failed to authorize: unexpected status: 502 Bad Gateway", "registry-unreachable"),
        ("429 Too Many Requests - toomanyrequests: rate limit", "registry-unreachable"),
        ("dial tcp: lookup r.example: no such host", "registry-unreachable"),
        ("r.example/forbidden/not-found:500: unexpected EOF", "registry-unreachable"),
        ("r.example/forbidden/not-found:500: not found", "image-not-found"),
    ],
)
def test_a_pull_error_is_classified_by_its_words_not_the_images(error, cause):
    assert classify_pull_error(error, "r.example/forbidden/not-found:500") == cause


# Model-written and model-labelled, from the runtimes' sources and public reports.
LINES = Path(__file__).with_name("pull_errors.jsonl").read_text(encoding="utf-8").splitlines()
IMAGE = "reg.example/shop/api:503"
SOURCE = f"initializing source docker://{IMAGE}"
MANIFEST = f"reading manifest 503 in {IMAGE.partition(':')[0]}"
SIBLINGS = {
    "registry-unreachable": [
        f"image pull failed for {IMAGE} because the registry is unavailable",
        f"{SOURCE}: {MANIFEST}: received unexpected HTTP status: 502 Bad Gateway",
        f"{SOURCE}: {MANIFEST}: too many requests to registry",
        f"{SOURCE}: (Mirrors also failed: [m/api:1: dial tcp: i/o timeout]): {MANIFEST}: denied",
        "failed to extract layer sha256:a: unexpected EOF",
        "failed to authorize: failed to fetch oauth token: unexpected status: 408 Request Timeout",
        "failed to authorize: failed to fetch anonymous token: unable to decode token response: x",
        "[rpc error: code = NotFound desc = not found, rpc error: desc = TLS handshake timeout]",
    ],
    "image-unauthorized": [
        f"{SOURCE}: (Mirrors also failed: [m/api:1: manifest unknown]): {MANIFEST}: denied",
        f'{SOURCE}: {MANIFEST}: StatusCode: 403, "<html>not found</html>"',
        'denied: Permission "downloadArtifacts" denied on resource "a" (or it may not exist)',
        'denied: Permission denied for "1" from request "/v2/shop/api/manifests/1"',
        "failed to fetch anonymous token: unexpected status from GET request to https://r/t: 401 ",
        "pulling from host reg.example failed with status code [manifests 503]: 401 Unauthorized",
        "Error response from daemon: unknown: Authentication is required",
        "failed to authorize: failed to fetch anonymous token: unexpected status: 400 Bad Request",
    ],
    "image-not-found": [
        f"pull image err: {SOURCE}: {MANIFEST}: manifest unknown; artifact err: get manifest: x",
        f"{SOURCE}: {MANIFEST}: name unknown: repository name not known to registry",
        "failed to unpack image on snapshotter overlayfs: no match for platform in manifest",
    ],
    "image-storage": [
        "failed to register layer: write /usr/lib/x: no space left on device",
        "writing blob: storing blob to file: mkdir /var/tmp/x: permission denied",
        "failed to prepare extraction snapshot: parent snapshot sha256:a does not exist: not found",
    ],
    "image-rejected": [
        "SignatureValidationFailed: Source image rejected: A signature was required",
        "short-name resolution enforced but cannot prompt without a TTY",
        "registry reg.example is blocked in /etc/containers/registries.conf",
        'not implemented: media type "v1+prettyjws" is no longer supported since containerd v2.0',
    ],
}


@pytest.mark.parametrize(
    ("error", "image", "cause"),
    [
        *((row["error"], row["image"], row["right"]) for row in map(json.loads, LINES)),
        *((error, IMAGE, cause) for cause, errors in SIBLINGS.items() for error in errors),
        ("manifest for timeout:1 not found", "timeout:1", "image-not-found"),
        ("docker.io/library/a:latest: access denied", "a", "image-unauthorized"),
    ],
)
def test_each_runtimes_words_are_known(error, image, cause):
    assert classify_pull_error(error, image) == cause


def test_an_image_that_cannot_be_inspected_is_never_the_registrys_fault():
    error = "rpc error: code = DeadlineExceeded desc = context deadline exceeded"
    assert classify_pull_error(error, IMAGE, inspecting=True) == "image-storage"
