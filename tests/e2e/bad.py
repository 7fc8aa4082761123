"""Deploys that never work. A gate must go red, and should say why."""

import re

from tests.e2e.good import AFTER_V1, FOR_NEXT_IMAGE, FOR_ON_DELETE, ON_DELETE, TWO
from tests.e2e.scenario import Earlier, Meanwhile, Scenario, applies, has_status, serving
from tests.e2e.workloads import (
    CRASH,
    FROM_SECRET,
    LAST_WORDS,
    LISTEN,
    MISSING_IMAGE,
    NEXT_IMAGE,
    PRIVATE_IMAGE,
    SCRATCH,
    UNREACHABLE_IMAGE,
    agent,
    container,
    database,
    migration,
    probe,
    quota,
    sidecar,
    web,
)

CRASHES = {"cause": "crash-loop", "reason": "CrashLoopBackOff", "seconds": 55}
NEVER_LIVE = {"probed": False, "livenessProbe": probe("/absent")}
SETTINGS = {"name": "settings", "configMap": {"name": "web-settings"}}
ONE_DOWN_IS_FINE = {"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}

BAD = [
    Scenario("crash-loop", [web(CRASH)], evidence=(LAST_WORDS, "(code|exited) 1"), **CRASHES),
    Scenario(
        "update-crashes",
        [web(f"sleep 2; {CRASH}", version="2", probed=False)],
        earlier=AFTER_V1,
        evidence=(LAST_WORDS,),
        **CRASHES,
    ),
    Scenario(
        "gitops-late-crash",
        [],
        earlier=AFTER_V1,
        meanwhile=(Meanwhile(applies(web(CRASH, version="2", image=NEXT_IMAGE)), delay=15),),
        evidence=(LAST_WORDS, "1 old pod"),
        **CRASHES | FOR_NEXT_IMAGE | {"seconds": 75},
    ),
    Scenario(
        "init-crashes",
        [web(pod={"initContainers": [container(CRASH, name="schema", probed=False)]})],
        evidence=(LAST_WORDS, "schema"),
        **CRASHES,
    ),
    Scenario(
        "sidecar-crashes",
        [web(pod=sidecar(f"sleep 1; {CRASH}"))],
        evidence=(LAST_WORDS, "proxy"),
        **CRASHES,
    ),
    Scenario(
        "statefulset-crashes",
        [database(CRASH, version="2", spec=TWO)],
        gate="statefulset/db",
        earlier=(Earlier([database(spec=TWO)], serving("db", 2)),),
        evidence=(LAST_WORDS, "db-1"),
        **CRASHES,
    ),
    Scenario(
        "daemonset-crashes", [agent(CRASH)], "daemonset/agent", evidence=(LAST_WORDS,), **CRASHES
    ),
    Scenario(
        "out-of-memory",
        [
            web(
                "sleep 2; exec dd if=/dev/zero of=/dev/null bs=200M",
                probed=False,
                resources={"limits": {"memory": "32Mi"}},
            )
        ],
        cause="oom-killed",
        evidence=("32Mi",),
        reason="OOMKilled",
        seconds=60,
    ),
    Scenario(
        "bad-command",
        [web(command=["/app/serve"])],
        cause="command-not-found",
        evidence=("/app/serve",),
        reason="RunContainerError|StartError|CrashLoopBackOff",
    ),
    Scenario(
        "liveness-fails",
        [web(**NEVER_LIVE)],
        cause="liveness-probe",
        evidence=(r"\b404\b",),
        reason="Liveness",
        seconds=70,
    ),
    Scenario(
        "liveness-ignores-sigterm",
        [web(LISTEN, pod={"terminationGracePeriodSeconds": 15}, **NEVER_LIVE)],
        cause="liveness-probe",
        evidence=(r"\b404\b",),
        reason="Liveness",
        seconds=110,
    ),
    Scenario(
        "progress-deadline",
        [web(readinessProbe=probe("/absent"), spec={"progressDeadlineSeconds": 30})],
        cause="progress-deadline",
        evidence=(r"\b404\b", "(?i)readiness probe"),
        reason="Readiness",
        seconds=35,
    ),
    Scenario(
        "max-unavailable-one",
        [web(readinessProbe=probe("/absent"), spec=ONE_DOWN_IS_FINE)],
        cause="readiness-probe",
        times_out=True,
        evidence=(r"\b404\b",),
        reason="Readiness",
        seconds=45,
    ),
    Scenario(
        "unschedulable",
        [web(resources={"requests": {"cpu": "4000"}})],
        cause="unschedulable",
        evidence=("Insufficient cpu",),
        reason="Unschedulable",
        seconds=65,
    ),
    Scenario(
        "invalid-image-name",
        [web(image="Shop/Web::1")],
        cause="invalid-image-name",
        evidence=("Shop/Web::1",),
        reason="InvalidImageName",
    ),
    Scenario(
        "missing-tag",
        [web(image=MISSING_IMAGE)],
        cause="image-not-found",
        evidence=(re.escape(MISSING_IMAGE), "not found"),
        reason="ErrImagePull|ImagePullBackOff",
    ),
    Scenario(
        "private-image",
        [web(image=PRIVATE_IMAGE)],
        cause="image-unauthorized",
        evidence=(re.escape(PRIVATE_IMAGE),),
        reason="ErrImagePull|ImagePullBackOff",
    ),
    Scenario(
        "registry-unreachable",
        [web(image=UNREACHABLE_IMAGE)],
        cause="registry-unreachable",
        evidence=(re.escape(UNREACHABLE_IMAGE),),
        reason="ErrImagePull|ImagePullBackOff",
        seconds=190,
    ),
    Scenario(
        "missing-secret",
        [web(envFrom=FROM_SECRET)],
        cause="missing-config",
        evidence=("api-keys",),
        reason="CreateContainerConfigError",
        seconds=75,
    ),
    Scenario(
        "missing-config-map",
        [
            web(
                pod={"volumes": [SCRATCH, SETTINGS]},
                volumeMounts=[{"name": "settings", "mountPath": "/etc/web"}],
            )
        ],
        cause="missing-config",
        evidence=("web-settings",),
        reason="FailedMount",
        seconds=70,
    ),
    Scenario(
        "quota",
        [quota(0), web()],
        earlier=(Earlier([quota(0)], has_status("v1", "ResourceQuota", "used")),),
        cause="quota-exceeded",
        evidence=("exceeded quota: team",),
        reason="FailedCreate",
        seconds=90,
    ),
    Scenario(
        "job-fails",
        [migration(CRASH, spec={"backoffLimit": 1})],
        gate="job/migrate",
        cause="job-failed",
        evidence=(LAST_WORDS,),
        reason="BackoffLimitExceeded",
        seconds=20,
    ),
    Scenario(
        "job-fails-and-pod-goes",
        [migration(f"sleep 3; {CRASH}", restart="OnFailure", spec={"backoffLimit": 1})],
        gate="job/migrate",
        cause="job-failed",
        evidence=(LAST_WORDS,),
        reason="BackoffLimitExceeded",
    ),
    Scenario(
        "on-delete-never-deleted",
        [database(version="2", spec=ON_DELETE)],
        cause="needs-pod-deletion",
        times_out=True,
        evidence=("db-0", "db-1"),
        reason="OnDelete",
        seconds=55,
        **FOR_ON_DELETE,
    ),
    Scenario(
        "misspelt-name",
        [web()],
        gate="deployment/wep",
        cause="not-found",
        times_out=True,
        evidence=(r"\bweb\b",),
        reason="not found",
        seconds=45,
        kubectl=("rollout status deployment/wep",),
        helm=False,
    ),
]
