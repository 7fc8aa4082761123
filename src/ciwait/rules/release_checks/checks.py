"""The checks of whether a release works. Each is a file here, and a line in this list."""

from collections.abc import Callable, Iterable

from ciwait.model.assessment import Finding
from ciwait.model.kinds import CRON_JOB, POD, WORKLOADS
from ciwait.rules.release_checks import (
    callers,
    can_restart,
    downtime,
    has_pods,
    listens,
    new_errors,
    stays_up,
    took_effect,
)
from ciwait.rules.release_checks.checked import Checked
from ciwait.rules.scene import Scene
from ciwait.rules.wiring.check import apply_flaw
from ciwait.rules.wiring.flaws import Breakage, Flaw

CHECKS: tuple[Callable[[Checked], Iterable[Flaw]], ...] = (
    stays_up.check,
    new_errors.check,
    listens.check,
    callers.check,
    has_pods.check,
    can_restart.check,
    took_effect.check,
    downtime.check,
)
_RUN_PODS = WORKLOADS | {(CRON_JOB.group, CRON_JOB.name), (POD.group, POD.name)}


def with_release_checks(finding: Finding, scene: Scene) -> Finding:
    obj, wait, verdict = finding.obj, finding.wait, finding.verdict
    if (obj.group, obj.kind) not in _RUN_PODS or wait.goal != "ready" or not wait.resource.name:
        return finding
    if obj.deleting or finding.scaled or verdict.final or verdict.state == "failed":
        return finding
    checked = Checked(finding, scene)
    flaws = [flaw for check in CHECKS for flaw in check(checked)]
    # The last to hold it names the reason, and a breakage says the most.
    for flaw in sorted(flaws, key=lambda flaw: isinstance(flaw, Breakage)):
        apply_flaw(flaw, finding, scene)
    return finding
