"""Deploys that are Ready before there is proof. They are not in the comparison."""

from tests.e2e.scenario import Earlier, Meanwhile, Scenario, applies, died, serving
from tests.e2e.workloads import (
    CRASH,
    LAST_WORDS,
    MISSING_IMAGE,
    NEXT_IMAGE,
    bare_pod,
    probe,
    web,
)

WRONG_PORT = {"httpGet": {"port": 9090}, "initialDelaySeconds": 30, "periodSeconds": 2}
MISSPELT_PORT = {"httpGet": {"path": "/healthz", "port": "htpp"}, "periodSeconds": 2}
PORTS = [{"name": "http", "containerPort": 8080}]
SERVES_BRIEFLY = f"echo ok > /tmp/healthz; httpd -p 8080 -h /tmp; sleep 3; {CRASH}"
SLOW_TO_STOP = {
    "script": "sleep 3600",
    "probed": False,
    "pod": {"terminationGracePeriodSeconds": 15},
}
BROKEN_RELEASE = web(CRASH, version="2", image=NEXT_IMAGE)
RUNNING = Earlier([web()], serving())

BAD_ONCE_READY = [
    Scenario(
        "dies-after-its-probe-passes",
        [web(SERVES_BRIEFLY, readinessProbe=probe(periodSeconds=1))],
        cause="crash-loop",
        evidence=(LAST_WORDS,),
        seconds=60,
    ),
    Scenario(
        "late-liveness-on-the-wrong-port",
        [web(version="2", livenessProbe=WRONG_PORT)],
        gate="deployment/web --failures-allowed=0",
        earlier=(RUNNING,),
        cause="liveness-probe",
        evidence=("9090",),
        seconds=45,
    ),
    Scenario(
        "probe-on-a-missing-port",
        [web(ports=PORTS, readinessProbe=MISSPELT_PORT)],
        cause="readiness-probe",
        evidence=("htpp",),
    ),
    Scenario(
        "pod-edited-to-a-missing-tag",
        [bare_pod("web", image=MISSING_IMAGE, **SLOW_TO_STOP)],
        gate="pod/web",
        earlier=(Earlier([bare_pod("web", **SLOW_TO_STOP)], serving()),),
        cause="image-not-found",
        evidence=(MISSING_IMAGE,),
        seconds=45,
    ),
    Scenario(
        "rolled-back",
        [BROKEN_RELEASE],
        earlier=(RUNNING,),
        meanwhile=(Meanwhile(applies(web()), delay=3, when=died(2)),),
        cause="rolled-back",
        evidence=(LAST_WORDS, NEXT_IMAGE),
    ),
]

GOOD_ONCE_PROVEN = [
    Scenario(
        "fixed-during-the-wait",
        [BROKEN_RELEASE],
        earlier=(RUNNING,),
        meanwhile=(Meanwhile(applies(web(version="3")), delay=3, when=died(2)),),
        works=serving(version="3"),
    ),
    Scenario(
        "liveness-proven-by-readiness",
        [web(livenessProbe=probe(initialDelaySeconds=45))],
        works=serving(),
        never=("liveness",),
    ),
    Scenario(
        "liveness-on-a-missing-port",
        [web(ports=PORTS, livenessProbe=MISSPELT_PORT)],
        gate="deployment/web --stable-for=15s",
        works=serving(),
        evidence=("htpp",),
        never=("killed",),
    ),
]
