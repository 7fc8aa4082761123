"""The scenarios of the comparison: those for which kubectl or Helm has a fair equivalent.

Neither can ask an app or search a log, so those checks are left out.
"""

from dataclasses import replace

from tests.e2e.bad import BAD
from tests.e2e.good import GOOD
from tests.e2e.patience import CURED, INCURABLE
from tests.e2e.scenario import Earlier, Scenario, serving
from tests.e2e.unproven import BAD_ONCE_READY, GOOD_ONCE_PROVEN
from tests.e2e.workloads import web
from tests.support.wiring import autoscaler, service

MANIFESTS = "manifests.yaml"  # in a gate: a file of all that is deployed
_WEB = web(ports=[{"name": "http", "containerPort": 8080}])
_WIRING = [
    Scenario(
        "selector-typo",
        [_WEB, service("web", {"app": "wbe"})],
        gate="deployment/web service/web",
        cause="selects-no-pod",
        evidence=("app=wbe",),
    ),
    Scenario(
        "target-port-typo",
        [_WEB, service(ports=[{"port": 80, "targetPort": "htpp"}])],
        gate="deployment/web service/web",
        cause="target-port-not-found",
        evidence=("htpp",),
    ),
    Scenario(
        "higher-minimum",
        [_WEB, autoscaler(minimum=3)],
        gate=f"-f {MANIFESTS}",
        earlier=(Earlier([_WEB, autoscaler(minimum=1)], serving()),),
        works=serving(count=3),
        seconds=30,
    ),
]

_LONGER_THAN_THE_TIMEOUT = ("surge-beyond-quota",)
_CRASHES = {"reason": "CrashLoopBackOff"}
# What the peers need, and ciwait's defaults in place of flags that only shorten or prolong a test.
_CHANGES = {
    "missing-module": _CRASHES,
    "awaited-database-crashes": _CRASHES,
    "dies-after-its-probe-passes": _CRASHES,
    "rolled-back": _CRASHES,
    "index-fails": {"reason": "FailedIndexes"},
    "probe-on-a-missing-port": {"reason": "Readiness"},
    "late-liveness-on-the-wrong-port": {"gate": "deployment/web", "reason": "Liveness"},
    "liveness-on-a-missing-port": {"gate": "deployment/web"},
    "pod-edited-to-a-missing-tag": {
        "kubectl": ("wait pod/web --for=condition=Ready",),
        "reason": "ErrImagePull|ImagePullBackOff",
    },
}

COMPARED = [
    replace(scenario, **_CHANGES.get(scenario.name, {}))
    for scenario in GOOD + CURED + GOOD_ONCE_PROVEN + BAD + INCURABLE + BAD_ONCE_READY + _WIRING
    if scenario.name not in _LONGER_THAN_THE_TIMEOUT
]
