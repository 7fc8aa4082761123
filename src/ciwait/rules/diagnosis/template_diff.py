"""How two pod templates differ, without any value that may be a secret."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from ciwait.masking.specs import LEFT_OUT, shown_value, shown_words
from ciwait.model.objects import containers_of
from ciwait.model.shapes import Json, as_map, as_maps, as_text, dig
from ciwait.model.text import some
from ciwait.rules.pods.revisions import TEMPLATE_HASH

_MOST_WORDS = 400  # of a command, which can be a whole script
_SHOWN_WORDS = 16
_MOST_PARTS = 6  # on one line
# What the API server fills in, which nobody wrote.
_DEFAULTS = {
    "timeoutSeconds": "1",
    "periodSeconds": "10",
    "successThreshold": "1",
    "failureThreshold": "3",
    "scheme": "HTTP",
    "protocol": "TCP",
    "defaultMode": "420",
}


class Difference(NamedTuple):
    field: str
    text: str


def differences(old: Json, new: Json) -> Iterator[Difference]:
    before, after = _containers(old), _containers(new)
    for name in after | before:
        if name not in before or name not in after:
            image = as_text((after | before)[name].get("image"))
            yield Difference("container", f"{'+' if name in after else '-'} {name} ({image})")
            continue
        prefix = f"{name}: " if len(after) > 1 else ""
        for field, text in _fields(before[name], after[name]):
            yield Difference(field, prefix + text)
    yield from _fields(_rest(old), _rest(new))


class _Setting(NamedTuple):
    value: object
    shown: str


def settings(
    value: object, fields: tuple[str, ...], path: str = ""
) -> Iterator[tuple[str, _Setting]]:
    """Each scalar with its path. A list's items go by their names, where they have them."""
    if isinstance(value, list) and as_maps(value):
        keys = [as_text(item.get("name")) for item in as_maps(value)]
        is_named = all(keys) and len(set(keys)) == len(keys)
        for index, (key, item) in enumerate(zip(keys, as_maps(value), strict=True)):
            unnamed = {k: v for k, v in item.items() if v != key} if is_named else item
            label = key if is_named else str(index) if len(keys) > 1 else ""
            yield from settings(unnamed, fields, _joined(path, label))
    elif isinstance(value, dict):
        if not value and path:
            yield path, _Setting("", "")
        for key, item in value.items():
            yield from settings(item, (*fields, key), _joined(path, key))
    elif isinstance(value, list) and fields[-1] == "command":
        yield (
            path,
            _Setting(value, _short(shown_words(words_of(value), begins_with_a_program=True))),
        )
    elif isinstance(value, list):
        yield path, _Setting(value, _short([shown_value(fields, item) for item in value]))
    elif value is not None:
        yield path, _Setting(value, shown_value(fields, value))


def words_of(command: object) -> list[str]:
    words = " ".join(map(as_text, command if isinstance(command, list) else ())).split()
    return words[:_MOST_WORDS]


def _joined(path: str, key: str) -> str:
    return ".".join(filter(None, (path, key)))


def _containers(template: Json) -> dict[str, Json]:
    listed = containers_of(as_map(template.get("spec")))
    return {as_text(container.get("name")): container for container in listed}


def _rest(template: Json) -> Json:
    left_out = ("containers", "initContainers", "serviceAccount")  # the last is an old alias
    spec = {k: v for k, v in as_map(template.get("spec")).items() if k not in left_out}
    labels = as_map(dig(template, "metadata", "labels"))
    labels = {key: value for key, value in labels.items() if key != TEMPLATE_HASH}
    return spec | {"labels": labels, "annotations": dig(template, "metadata", "annotations")}


def _fields(old: Json, new: Json) -> Iterator[Difference]:
    for field in sorted(old | new, key=lambda field: field != "image"):
        before, after = old.get(field), new.get(field)
        if before != after and (before or after):
            parts = list(_COMPARED_BY.get(field, _by_setting)(field, before, after))
            yield Difference(field, some(parts, _MOST_PARTS) or "changed")


def _by_setting(field: str, old: object, new: object) -> Iterator[str]:
    before, after = dict(settings(old, (field,))), dict(settings(new, (field,)))
    for path in after | before:
        if path in before and path in after and before[path] != after[path]:
            was, now = before[path].shown, after[path].shown
            yield f"{path} {'changed' if was == now else f'{was} -> {now}'}".strip()
    for sign, these, others in (("-", before, after), ("+", after, before)):
        for path in (path for path in these if path not in others):
            if _DEFAULTS.get(path.rpartition(".")[2]) != these[path].shown:
                yield " ".join(filter(None, (sign, path, these[path].shown)))


def _by_name(before: Json, after: Json) -> Iterator[str]:
    yield from (f"- {name}" for name in before if name not in after)
    yield from (f"+ {name}" for name in after if name not in before)
    yield from (f"{name} changed" for name in after if before.get(name, after[name]) != after[name])


def _annotations(field: str, old: object, new: object) -> Iterator[str]:
    return _by_name(as_map(old), as_map(new))


def _env(field: str, old: object, new: object) -> Iterator[str]:
    before, after = ({as_text(v.get("name")): v for v in as_maps(env)} for env in (old, new))
    for name in [name for name in after if before.get(name, after[name]) != after[name]]:
        if "valueFrom" in before[name] and "valueFrom" in after[name]:  # places, and no values
            was, now = before.pop(name)["valueFrom"], after.pop(name)["valueFrom"]
            yield from (f"{name} {part}" for part in _by_setting("valueFrom", was, now))
    yield from _by_name(before, after)


def _mounts(field: str, old: object, new: object) -> Iterator[str]:
    return _by_name(*(dict.fromkeys(map(_mount, as_maps(mounts))) for mounts in (old, new)))


def _mount(mount: Json) -> str:
    place = f"{as_text(mount.get('name'))} at {as_text(mount.get('mountPath'))}"
    rest = [
        f"{k} {each.shown}" for k, each in settings(mount, ()) if k not in ("name", "mountPath")
    ]
    return f"{place} ({', '.join(rest)})" if rest else place


def _command(field: str, old: object, new: object) -> Iterator[str]:
    raw = words_of(old), words_of(new)
    before, after = (shown_words(each, begins_with_a_program=field == "command") for each in raw)
    for step, start, end, new_start, new_end in SequenceMatcher(None, *raw).get_opcodes():
        if step == "equal":
            continue
        # A value means little without its flag.
        flag = int(step == "replace" and start > 0 and before[start - 1].startswith("-"))
        was, now = _short(before[start - flag : end]), _short(after[new_start - flag : new_end])
        replaced = (
            f"{was} -> {now}" if was != now else f"{was} changed".removeprefix(f"{LEFT_OUT} ")
        )
        yield {"replace": replaced, "delete": f"- {was}", "insert": f"+ {now}"}[step]


def _short(shown: list[str]) -> str:
    words = [word for word, _ in groupby(shown)]
    return " ".join(words[:_SHOWN_WORDS]) + (f" {LEFT_OUT}" if len(words) > _SHOWN_WORDS else "")


_COMPARED_BY = {
    "env": _env,
    "command": _command,
    "args": _command,
    "annotations": _annotations,
    "volumeMounts": _mounts,
}
