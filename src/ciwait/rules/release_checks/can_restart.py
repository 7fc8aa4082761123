"""Can restart: running pods do not notice that what they started with has gone. The next will."""

from collections.abc import Iterator

from ciwait.model.causes import Cause
from ciwait.model.config_references import config_references, keys_written
from ciwait.model.images import is_valid_image
from ciwait.model.kinds import CONFIG_MAP, CRON_JOB, SECRET, SERVICE_ACCOUNT, Kind, Query
from ciwait.model.objects import Obj, containers_of
from ciwait.model.shapes import Json, as_map, as_text
from ciwait.model.text import some
from ciwait.rules.release_checks.checked import Checked
from ciwait.rules.wiring.flaws import Breakage, Flaw, Oddity


def check(checked: Checked) -> Iterator[Flaw]:
    is_scheduled = checked.obj.kind == CRON_JOB.name
    if not checked.is_ready or not (checked.is_deployed or is_scheduled):
        return
    # Pods that are starting say for themselves what they lack.
    for container in containers_of(checked.pod_spec) if not checked.finding.pods else ():
        image = as_text(container.get("image"))
        if not is_valid_image(image) and not checked.wait.is_bystander:
            text = (
                f"container {as_text(container.get('name'))} has the invalid image name {image!r}"
            )
            yield Breakage(Cause.INVALID_IMAGE_NAME, f"cannot start a pod: {text}", text, grace=0)
    for kind, name, keys in _needs(checked.pod_spec):
        yield from _of_a_need(kind, name, keys, checked)


def _needs(pod_spec: Json) -> Iterator[tuple[Kind, str, set[str]]]:
    needed: dict[tuple[Kind, str], set[str]] = {}
    for each in config_references(pod_spec):
        if not each.optional:
            needed.setdefault((each.kind, each.name), set()).update(each.keys)
    if (account := as_text(pod_spec.get("serviceAccountName"))) not in ("", "default"):
        needed[SERVICE_ACCOUNT, account] = set()
    return ((kind, name, keys) for (kind, name), keys in needed.items())


def _of_a_need(kind: Kind, name: str, keys: set[str], checked: Checked) -> Iterator[Flaw]:
    scene, deploy = checked.scene, checked.deploy
    found = scene.snapshot.find_if_allowed(Query(kind, checked.obj.namespace, name))
    if scene.snapshot.loading or (found is None and not checked.was_deleted(kind, name)):
        return
    if not found:
        lacking, is_removed = f"{kind.name}/{name}, which", checked.was_deleted(kind, name)
    elif missing := _missing_keys(found[0], keys, checked):
        lacking = f"the key {some(missing)} of {found[0].ref}, which"
        is_removed = checked.was_changed(kind, found[0])
    else:
        return
    # With no record of what was removed, pods that run are proof that it was there.
    is_unrecorded = not (deploy and deploy.is_recorded) and not checked.wait.is_bystander
    if is_removed or (is_unrecorded and checked.finding.pods):
        text = f"its pods need {lacking} {'the deploy removed' if is_removed else 'is gone'}"
        yield Breakage(Cause.CANNOT_RESTART, f"cannot start another pod: {text}", text)
    elif not checked.wait.is_bystander:
        yield Oddity(f"its pods need {lacking} does not exist")


def _missing_keys(config: Obj, wanted: set[str], checked: Checked) -> list[str]:
    """The record of its writers names each key, but may be incomplete, so a lack is confirmed."""
    if wanted <= keys_written(config):
        return []
    kind = SECRET if config.kind == SECRET.name else CONFIG_MAP
    query = Query(kind, config.namespace, config.name, whole=True)
    whole = checked.scene.snapshot.find_if_allowed(query)
    held = (as_map(each.raw.get(field)) for each in whole or () for field in ("data", "binaryData"))
    return sorted(wanted.difference(*held)) if whole else []
