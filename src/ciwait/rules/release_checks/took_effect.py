"""Took effect: a container reads its settings when it starts, and a change restarts nothing."""

from collections.abc import Iterator
from math import inf

from ciwait.model.config_references import ConfigReference, config_references, data_written
from ciwait.model.kinds import SECRET, Kind, Query
from ciwait.model.objects import Obj, containers_of
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_text
from ciwait.model.text import counted
from ciwait.rules.release_checks.checked import Checked
from ciwait.rules.wiring.flaws import Flaw, Oddity

_RELOADERS = ("reloader.stakater.com/", "wave.pusher.com/")


def check(checked: Checked) -> Iterator[Flaw]:
    if not checked.is_ready or checked.wait.origin == "all" or _is_reloaded(checked):
        return
    for config, stale, is_mounted in _stale(checked):
        then = (
            "its files change, but the app may not read them again"
            if is_mounted
            else "will not see new values until restarted"
        )
        text = f"{counted(stale, 'pod')} started before {config.ref} was last written"
        yield Oddity(f"{text}{'; ' if is_mounted else ', and '}{then}", may_be_mended=False)


def stale_config(checked: Checked) -> list[Obj]:
    """What has been written since some of its pods started."""
    return [config for config, _, _ in _stale(checked)]


def _stale(checked: Checked) -> Iterator[tuple[Obj, int, bool]]:
    scene, readers = checked.scene, dict[tuple[Kind, str], list[ConfigReference]]()
    for each in config_references(checked.pod_spec):
        readers.setdefault((each.kind, each.name), []).append(each)
    for (kind, name), references in sorted(readers.items()):
        is_mounted = not any(each.read_at_start for each in references)
        starts = [
            _started(pod, {each.container for each in references}) for pod in checked.finding.pods
        ]
        if checked.deploy:
            if not checked.deploy.action(kind, checked.obj.namespace, name):
                continue
        elif (
            is_mounted
            or (kind == SECRET and not checked.is_deployed)
            or min(starts, default=inf) >= scene.started
        ):
            continue
        found = scene.snapshot.find_if_allowed(Query(kind, checked.obj.namespace, name))
        if found and (not checked.deploy or checked.was_changed(kind, found[0])):
            written = data_written(found[0])
            if stale := sum(started < written for started in starts):
                yield found[0], stale, is_mounted


def _started(pod: Pod, containers: set[str]) -> float:
    """When the first of those read its config. An init container has ended by now."""
    own = (each for each in pod.containers if each.spec.name in containers)
    starts = (each.started or (each.exit and each.exit.started) for each in own)
    return min(filter(None, starts), default=inf)


def _is_reloaded(checked: Checked) -> bool:
    containers = (as_text(each.get("name")) for each in containers_of(checked.pod_spec))
    is_annotated = any(
        reloader in key for key in checked.obj.annotations for reloader in _RELOADERS
    )
    return is_annotated or any("reload" in name for name in containers)
