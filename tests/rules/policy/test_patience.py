"""When a fault is put off for another wait."""

import pytest

from ciwait.model.assessment import Assessment, Fault, Finding, waiting
from ciwait.model.causes import Cause
from ciwait.model.parse import parse_object
from ciwait.model.plan import Resource, Wait
from ciwait.rules.policy.patience import has_fault_of_its_own, retries_soon, weigh_faults
from tests.support.statuses import below, container, ended, failed_attempts, obj, pod
from tests.support.world import START

POD = parse_object({"apiVersion": "v1", "kind": "Pod"})


def wait(resource=None, **keys):
    return Wait("w", resource or Resource("Pod"), **keys)


@pytest.mark.parametrize(
    ("cause", "mode", "others_starting", "attempt_began", "expected"),
    [
        ("crash-loop", "hope", False, 70, "fails"),
        ("crash-loop", "hope", True, 70, "put off"),
        ("crash-loop", "hope", False, 50, "put off"),
        ("crash-loop", "immediate", True, 50, "fails"),
        ("crash-loop", "ignore", False, 70, "carries on"),
        ("missing-config", "hope", True, 70, "put off"),
        ("image-not-found", "hope", True, 50, "fails"),
        ("invalid-image-name", "hope", True, 0, "fails"),
    ],
)
def test_hope_gives_one_more_attempt_after_the_others_pass(
    cause, mode, others_starting, attempt_began, expected
):
    fault = Fault(Cause(cause), POD, "", "", due=True, attempt_began=attempt_began)
    faults = [(Finding(POD, wait(fail_mode=mode), waiting("")), fault)]
    assert weigh_faults(faults, others_starting=others_starting, last_other_passed=60) == expected


@pytest.mark.parametrize(
    ("failures", "attempt_began", "now", "expected"),
    [(3, 15, 45, True), (3, 35, 45, False), (3, 15, 90, False), (8, 15, 45, False)],
    ids=["not tried since", "has tried", "overdue", "in a long back-off"],
)
def test_hope_waits_a_while_for_another_waits_next_attempt(failures, attempt_began, now, expected):
    fault = Fault(Cause.CRASH_LOOP, POD, "", "", failures=failures, attempt_began=attempt_began)
    other = Assessment("waiting", "", findings=[Finding(POD, wait(), waiting(""), [fault])])
    assert retries_soon(other, most=4, last_passed=30, now=now) == expected


@pytest.mark.parametrize(("last", "expected"), [(70, True), (85, False)])
def test_hope_knows_a_jobs_back_off(last, expected):
    watcher = failed_attempts(0, 10, 30, last)
    watcher.at(90)
    for now in (90, 150):
        times = {"last_passed": START + 80, "now": START + now}
        assert retries_soon(watcher.assessment, most=5, **times) == expected


def test_a_job_whose_retry_has_worked_is_hoped_for_until_it_is_complete():
    watcher = failed_attempts(0)
    watcher.at(5)
    assert has_fault_of_its_own(watcher.assessment)
    meta = below(obj("batch/v1", "Job"), "retry", 10)
    watcher.world.put(pod(container(ended(0)), phase="Succeeded", meta=meta, restartPolicy="Never"))
    assert watcher.at(60) == "waiting"
    assert not has_fault_of_its_own(watcher.assessment)
