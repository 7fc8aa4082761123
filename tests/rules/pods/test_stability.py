"""How long a ready container must stay up."""

import pytest

from tests.support.statuses import (
    READY,
    container,
    ended,
    pod,
    running,
    watch,
)
from tests.support.world import stamp

PROBE = {"periodSeconds": 10}


def up_again(lasted, restarts, **keys):
    again = container(running(), restarts=restarts, last=ended(1, -lasted, 0), ready=True)
    return watch(pod(again, status=READY), **keys)


@pytest.mark.parametrize(("startup", "passes_at"), [({}, 40), ({"failureThreshold": 30}, 54)])
def test_a_liveness_probe_gets_its_first_check_after_the_startup_probe(startup, passes_at):
    probes = {"readinessProbe": PROBE, "livenessProbe": PROBE, "startupProbe": startup or None}
    conditions = [
        {"type": type_, "status": "True", "lastTransitionTime": stamp(40)}
        for type_ in ("Ready", "ContainersReady")
    ]
    ready = pod(container(running(), ready=True, **probes), status={"conditions": conditions})
    watcher = watch(ready)
    assert next(at for at in range(40, 60) if watcher.at(at) == "passed") == passes_at


@pytest.mark.parametrize(("lasted", "passes_at"), [(1, 6), (12, 19), (600, 6)])
def test_a_container_must_outlive_the_run_that_died(lasted, passes_at):
    watcher = up_again(lasted, 1)
    assert next(at for at in range(60) if watcher.at(at) == "passed") == passes_at


@pytest.mark.parametrize(("restarts", "status"), [(1, "passed"), (2, "timed-out")])
def test_only_repeated_deaths_hold_past_the_deadline(restarts, status):
    assert up_again(12, restarts, timeout=9).at(9) == status
