"""Downtime: for a while during the rollout, its Service had no ready pod."""

from collections.abc import Iterator
from typing import NamedTuple

from ciwait.expr.duration import format_duration
from ciwait.model.kinds import STATEFUL_SET
from ciwait.model.shapes import as_map, as_text, dig
from ciwait.rules.kinds.service import pods_behind
from ciwait.rules.release_checks.checked import Checked
from ciwait.rules.wiring.flaws import Flaw, Oddity
from ciwait.rules.wiring.pod_templates import live

_WORTH_TELLING = 2


class _Outage(NamedTuple):
    since: float | None
    seconds: float = 0  # of those that have ended


def check(checked: Checked) -> Iterator[Flaw]:
    scene = checked.scene
    if not checked.is_watched or not checked.old_pods or checked.obj.spec.get("replicas") == 0:
        return
    outage = scene.recall(_Outage, checked.obj.uid) or _Outage(None)
    serves = any(pod.ready and not pod.deleting for pod in checked.all_pods)
    if serves and outage.since is not None:
        outage = _Outage(None, outage.seconds + scene.now - outage.since)
    elif not serves and outage.since is None:
        outage = outage._replace(since=scene.now)
    scene.remember(outage, checked.obj.uid)
    if not checked.is_ready or outage.seconds < _WORTH_TELLING:
        return
    own = {pod.uid for pod in checked.all_pods}
    for service in checked.services[:1]:
        if all(pod.uid in own for pod in live(pods_behind(service, scene) or ())):
            lasted = format_duration(round(outage.seconds))
            text = f"{service.ref} had no ready pod for {lasted}, since {_reason(checked)}"
            yield Oddity(text, may_be_mended=False)


def _reason(checked: Checked) -> str:
    strategy = as_map(checked.obj.spec.get("strategy") or checked.obj.spec.get("updateStrategy"))
    if not checked.new_pods:
        return "its pods stopped being ready"
    if strategy.get("type") == "Recreate":
        return "its strategy is Recreate"
    if checked.obj.kind == STATEFUL_SET.name:
        return "a StatefulSet stops a pod before it starts the next"
    return f"its maxUnavailable is {as_text(dig(strategy, 'rollingUpdate', 'maxUnavailable'))}"
