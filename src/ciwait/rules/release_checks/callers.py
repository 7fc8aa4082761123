"""Callers: a workload that the deploy did not replace was healthy, and is no longer."""

from collections.abc import Iterator

from ciwait.model.causes import Cause
from ciwait.model.config_references import config_references
from ciwait.model.kinds import CONFIG_MAP, SERVICE, Query
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_map, as_text
from ciwait.model.text import counted
from ciwait.rules.pods.faults.attempts import grace_for
from ciwait.rules.release_checks.checked import Checked, names_the_service, settings_text
from ciwait.rules.release_checks.took_effect import stale_config
from ciwait.rules.scene import Stretch
from ciwait.rules.wiring.flaws import Breakage, Flaw

_UNREADY = Stretch()


def check(checked: Checked) -> Iterator[Flaw]:
    deploy, scene, pods = checked.deploy, checked.scene, checked.finding.pods
    if not (checked.is_watched and deploy and deploy.has_baseline) or checked.new_pods:
        return
    if checked.is_ready or checked.finding.verdict.cause or not deploy.has_changed_anything:
        return
    unready = [pod for pod in pods if not pod.ready and was_ready_at(pod, deploy.began)]
    # A crash has its own diagnosis, and its own patience.
    if not unready or any(fault.failures for fault in checked.finding.faults):
        return
    settled, since = scene.rolled_out_at(), scene.since(_UNREADY, checked.obj.uid)
    grace = grace_for(Cause.CALLER_BROKEN, checked.wait)
    if settled is None or not scene.reached(max(settled, since) + grace):
        return
    service = changed_service(checked, "\n".join(f.evidence for f in checked.finding.faults))
    evidence = (
        [f"it calls Service/{service}, which the deploy changed or removed"] if service else []
    )
    evidence += (f"{each.ref} was changed" for each in stale_config(checked))
    yield Breakage(
        Cause.CALLER_BROKEN,
        "was ready before the deploy, and no longer is",
        f"{counted(len(unready), 'pod')} that the deploy did not replace stopped being ready",
        tuple(evidence),
        is_due=True,
        pod=unready[0],
        container=next((each.spec.name for each in unready[0].containers if not each.ready), ""),
        is_linked=bool(service),
    )


def was_ready_at(pod: Pod, moment: float) -> bool:
    """As far as its one condition tells: that only says when it last changed."""
    condition = pod.condition("Ready")
    has_changed = bool(condition and (condition.updated or 0) >= int(moment))
    died_before = any(
        c.exit and (c.exit.finished or 0) < moment and not c.ready and c.state != "running"
        for c in pod.containers
    )
    is_looping = not pod.ready and pod.restarts > 1
    return pod.ready != has_changed and not (died_before or is_looping)


def changed_service(checked: Checked, said: str = "") -> str | None:
    """One that the deploy changed or removed, and that its settings or those words name."""
    names = checked.deploy.changed_services(checked.obj.namespace) if checked.deploy else ()
    others = set(names).difference(service.name for service in checked.services if names)
    if not others:
        return None
    text = "\n".join((settings_text(checked.pod_spec), said, *_config_texts(checked)))
    named = [name for name in sorted(others) if names_the_service(text, name)]
    return max(named, key=lambda name: checked.was_deleted(SERVICE, name), default=None)


def _config_texts(checked: Checked) -> Iterator[str]:
    """Never print them."""
    names = {each.name for each in config_references(checked.pod_spec) if each.kind == CONFIG_MAP}
    for name in sorted(names):
        query = Query(CONFIG_MAP, checked.obj.namespace, name, whole=True)
        for config in checked.scene.snapshot.find_if_allowed(query) or ():
            yield from map(as_text, as_map(config.raw.get("data")).values())
