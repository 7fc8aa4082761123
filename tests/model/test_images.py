"""Image names."""

import pytest

from ciwait.model.images import image_matches


@pytest.mark.parametrize(
    ("wanted", "actual", "matches"),
    [
        ("shop/api:2", "registry.example:5000/shop/api:2", True),
        ("registry.example/shop/api:2", "other.example/shop/api:2", False),
        ("api:2", "registry.example/shop/api:2", False),
        ("api:2", "api:20", False),
        (":2", "localhost:5000/api:2", True),
        (":5000", "localhost:5000/api", False),
        ("@sha256:ab", "api:2@sha256:ab", True),
        ("api:2", "api:2@sha256:ab", True),
        ("api:2@sha256:cd", "api:2@sha256:ab", False),
        ("docker.io/library/nginx:1", "nginx:1", True),
        ("nginx", "nginx:latest", True),
        ("nginx", "nginx:1", False),
    ],
)
def test_an_image_matches_by_repository_and_version(wanted, actual, matches):
    assert image_matches(wanted, actual) == matches
