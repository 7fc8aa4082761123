"""Probes that fail."""

import pytest

from tests.support.statuses import (
    container,
    event,
    pod,
    running,
    told,
    warned,
    watch,
)

REFUSED = 'Get "http://10.0.0.7:8080/": dial tcp 10.0.0.7:8080: connect: connection refused'
PROBE = {"periodSeconds": 10}


@pytest.mark.parametrize(
    ("probe", "settings", "error", "warns_at"),
    [
        ("readiness", {}, REFUSED, 30),
        ("readiness", {"initialDelaySeconds": 20}, REFUSED, 50),
        ("startup", {"failureThreshold": 12}, REFUSED, 120),
        ("readiness", {}, "HTTP probe failed with statuscode: 404", 0),
    ],
)
def test_a_port_that_is_not_open_yet_is_no_warning(probe, settings, error, warns_at):
    starting = pod(container(running(), **{f"{probe}Probe": PROBE | settings}))
    watcher = watch(starting, event("Unhealthy", f"{probe.title()} probe failed: {error}"))
    if warns_at:
        assert not warned(watcher, warns_at - 1)
        assert "port 8080 not open yet" in watcher.assessment.message
        assert watcher.wake_at == warns_at
    assert warned(watcher, warns_at) == ["readiness-probe"]


def test_a_short_timeout_still_names_the_closed_port():
    starting = pod(container(running(), readinessProbe=PROBE))
    watcher = watch(starting, event("Unhealthy", f"Readiness probe failed: {REFUSED}"), timeout=9)
    assert "[readiness-probe]" in told(watcher, 9)
    assert REFUSED in told(watcher, 9)
