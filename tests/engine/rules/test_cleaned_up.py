"""A manifest's Job that its TTL removed before the first read."""

import pytest

from tests.support.deploys import blames, documents, remarks
from tests.support.manifests import job, resource
from tests.support.pods import timestamp

MANIFEST = documents(job("migrate", spec={"ttlSecondsAfterFinished": 0}))
GAVE_UP = "Job has reached the specified backoff limit"


def report(cluster, uid, reason, age, name="migrate"):
    about = {"kind": "Job", "name": name, "uid": uid}
    fields = {
        "reason": reason,
        "message": GAVE_UP,
        "lastTimestamp": timestamp(cluster.time() - age),
    }
    cluster.create(resource("v1", "Event", f"{uid}.{reason}", involvedObject=about, **fields))


@pytest.mark.parametrize("delay", [0, 4])
def test_its_events_fail_it(ciwait, cluster, delay):
    report(cluster, "earlier", "Completed", 90)
    report(cluster, "latest", "SuccessfulCreate", 9)
    report(cluster, "latest", "BackoffLimitExceeded", 5)
    cluster.faults.delay("Event", by=delay)
    blames(ciwait("-f", "-", stdin=MANIFEST), 1, "job-failed", "BackoffLimitExceeded", GAVE_UP)


@pytest.mark.parametrize(
    "events",
    [
        [("earlier", "BackoffLimitExceeded", 90), ("latest", "Completed", 5)],
        [("earlier", "BackoffLimitExceeded", 3000)],
        [("other", "BackoffLimitExceeded", 5, "seed")],
    ],
)
def test_another_jobs_failure_does_not(ciwait, cluster, events):
    for event in events:
        report(cluster, *event)
    assert "result unknown" in remarks(ciwait("-f", "-", stdin=MANIFEST).finish(0), "warnings")
