"""Deploys that fail while their cure is under way, and deploys that nothing can cure."""

from tests.e2e.scenario import Earlier, Meanwhile, Scenario, applies, died, serving
from tests.e2e.workloads import (
    CRASH,
    FROM_SECRET,
    LAST_WORDS,
    SERVE,
    container,
    database,
    migration,
    quota,
    secret,
    web,
)

# The Secret stands in for whatever the app needs: each start reads it anew.
NEEDS = '[ "$KEY" = right ] || {{ {}; exit 1; }}; ' + SERVE
MENDED = applies(secret(KEY="right"))
SURGE = {"replicas": 2, "strategy": {"rollingUpdate": {"maxSurge": "100%", "maxUnavailable": 0}}}
PARALLEL = {"replicas": 2, "podManagementPolicy": "Parallel"}
MEMBER = f"[ $(hostname) = db-0 ] && {{ sleep 60; KEY=right; }}; {NEEDS.format('echo no quorum')}"
AWAITS_DB = container("until nc -z db 8080; do sleep 2; done", name="wait", probed=False)


def job_beside_a_proxy():
    job = migration("echo 'no such' table; exit 3")
    proxy = container("sleep 3600", name="proxy", probed=False)
    job["spec"]["template"]["spec"]["containers"].append(proxy)
    return job


CURED = [
    Scenario(
        "outside-database",
        [secret(KEY="wrong"), web(NEEDS.format("wget -q 127.0.0.1:5432"), envFrom=FROM_SECRET)],
        meanwhile=(Meanwhile(MENDED, delay=55, when=died(1)),),
        works=serving(),
        evidence=("failure 4; it could not reach",),
        seconds=100,
    ),
    Scenario(
        "slow-peer",
        [secret(KEY="wrong"), database(MEMBER, spec=PARALLEL, envFrom=FROM_SECRET)],
        gate="statefulset/db",
        meanwhile=(Meanwhile(MENDED, delay=55, when=died(1, "db")),),
        works=serving("db", 2),
        evidence=("put off (for its own db-0|until it tries again)",),
        seconds=100,
    ),
    Scenario(
        "surge-beyond-quota",
        [web(f"sleep 90; {SERVE}", version="2", spec=SURGE)],
        gate="deployment/web --timeout=320s",
        earlier=(Earlier([quota(3), web(spec=SURGE)], serving(count=2)),),
        works=serving(count=2, version="2"),
        evidence=("put off for its own",),
        seconds=260,
    ),
]

INCURABLE = [
    Scenario(
        "missing-module",
        [web("echo \"ModuleNotFoundError: No module named 'flask'\" >&2; exit 1")],
        cause="crash-loop",
        evidence=("flask", "a module, class or library is missing"),
    ),
    Scenario(
        "job-fails-beside-a-proxy",
        [job_beside_a_proxy()],
        gate="job/migrate",
        cause="job-failed",
        evidence=("no such table", "exited 3"),
    ),
    Scenario(
        "index-fails",
        [
            migration(
                f"[ $JOB_COMPLETION_INDEX = 0 ] && exec sleep 3600; {CRASH}",
                spec={"completionMode": "Indexed", "completions": 2, "parallelism": 2}
                | {"backoffLimit": 6, "backoffLimitPerIndex": 0},
            )
        ],
        gate="job/migrate",
        cause="job-failed",
        evidence=(LAST_WORDS, "index 1"),
    ),
    Scenario(
        "awaited-database-crashes",
        [database(CRASH), web(pod={"initContainers": [AWAITS_DB]})],
        gate="pods -l app",
        cause="crash-loop",
        evidence=(LAST_WORDS,),
        seconds=55,
    ),
]
