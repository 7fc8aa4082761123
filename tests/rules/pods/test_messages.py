"""Messages of the kubelet and the scheduler, cut short."""

import pytest

from ciwait.rules.pods.messages import gist


@pytest.mark.parametrize(
    ("message", "heart"),
    [
        ("Readiness probe failed: statuscode: 404", "statuscode: 404"),
        (
            "Readiness probe errored and resulted in unknown state: rpc error: code = Unknown desc"
            ' = failed to exec in container: failed to start exec "3abc": OCI runtime exec failed:'
            ' exec failed: unable to start container process: exec: "pg": not found: unknown',
            'exec: "pg": not found',
        ),
        ('errored: strconv.Atoi: parsing "http": invalid syntax', 'it has no port named "http"'),
        ("1 Insufficient cpu. preemption: 0/1 nodes are available", "1 Insufficient cpu"),
        (
            'image will run as root (pod: "web_shop(2d17)", container: app)',
            "image will run as root",
        ),
    ],
)
def test_a_warning_has_the_heart_of_a_long_message(message, heart):
    assert gist(message) == heart
