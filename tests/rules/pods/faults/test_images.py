"""Why an image cannot be pulled."""

import pytest

from ciwait.rules.pods.faults.images import classify_pull_error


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
