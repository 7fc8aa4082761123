"""Bad deploys whose cause the pod's status does not give away. They are not in the comparison."""

from tests.e2e.scenario import Earlier, Scenario, died
from tests.e2e.workloads import (
    CRASH,
    LAST_WORDS,
    SCRATCH,
    SERVE,
    container,
    migration,
    probe,
    web,
)
from tests.support.manifests import resource

HANG = "echo 'waiting for' a lock; sleep 3600"
DIES_LATE = web(f"sleep 15; {CRASH}", probed=False)
FAILING_HOOK = {"postStart": {"exec": {"command": ["sh", "-c", "exit 3"]}}}
WITH_CLAIM = {
    "volumes": [SCRATCH, {"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
}
CLAIM = {
    "storageClassName": "no-such-class",
    "accessModes": ["ReadWriteOnce"],
    "resources": {"requests": {"storage": "1Mi"}},
}


def job_behind_a_crashing_sidecar():
    job = migration("true")
    proxy = container(CRASH, name="proxy", restartPolicy="Always", startupProbe=probe())
    job["spec"]["template"]["spec"]["initContainers"] = [proxy]
    return job


SUBTLE = [
    Scenario(
        "liveness-behind-startup",
        [
            web(
                f"sleep 14; {SERVE}",
                startupProbe=probe(failureThreshold=30),
                livenessProbe=probe("/absent", periodSeconds=8, failureThreshold=1),
            )
        ],
        gate="deployment/web --failures-allowed=0",
        cause="liveness-probe",
        evidence=(r"\b404\b",),
        seconds=25,
    ),
    Scenario(
        "post-start-fails",
        [web(lifecycle=FAILING_HOOK)],
        cause="post-start-hook",
        evidence=("postStart",),
        seconds=50,
    ),
    Scenario(
        "init-hangs",
        [web(pod={"initContainers": [container(HANG, name="schema", probed=False)]})],
        cause="not-ready",
        times_out=True,
        evidence=("waiting for a lock",),
        seconds=45,
    ),
    Scenario(
        "job-deadline",
        [migration(HANG, spec={"activeDeadlineSeconds": 30})],
        gate="job/migrate",
        cause="job-failed",
        evidence=("waiting for a lock", "DeadlineExceeded"),
        seconds=30,
    ),
    Scenario(
        "job-sidecar-crashes",
        [job_behind_a_crashing_sidecar()],
        gate="job/migrate",
        cause="crash-loop",
        evidence=(LAST_WORDS, "proxy"),
        seconds=50,
    ),
    Scenario(
        "dies-after-settling",
        [DIES_LATE],
        gate="deployment/web --failures-allowed=1",
        earlier=(Earlier([DIES_LATE], until=died(1)),),
        cause="crash-loop",
        evidence=(LAST_WORDS,),
        seconds=30,
    ),
    Scenario(
        "missing-claim",
        [web(pod=WITH_CLAIM)],
        cause="missing-volume",
        evidence=("data.* not found",),
        seconds=80,
    ),
    Scenario(
        "unbound-claim",
        [resource("v1", "PersistentVolumeClaim", "data", spec=CLAIM), web(pod=WITH_CLAIM)],
        cause="missing-volume",
        evidence=("no-such-class",),
        seconds=80,
    ),
]
