"""`ciwait/KEY` and other tools' annotations, in a manifest or on a live object."""

from collections.abc import Mapping
from dataclasses import replace

from ciwait.config import werf
from ciwait.config.keys.applicability import CONDITIONAL, why_it_cannot_apply
from ciwait.config.keys.settings import (
    Setting,
    Settings,
    inline_node,
    layered,
    read_key,
    value_of,
    with_settings,
)
from ciwait.config.keys.table import GOAL_KEYS, KEYS
from ciwait.config.keys.user_value import UserValue
from ciwait.config.keys.values import BOOLEAN, LANGUAGES
from ciwait.config.problems import Findings
from ciwait.config.yaml.tree import Quoted, find_text
from ciwait.model.errors import Location
from ciwait.model.plan import Wait

# The value that says so. For kapp, any does. Other values are that tool's own business.
DO_NOT_WAIT: dict[str, str | None] = {
    "kapp.k14s.io/disable-wait": None,
    "pulumi.com/skipAwait": "true",
    "krane.shopify.io/required-rollout": "none",
}


def read_do_not_wait(annotation: str, entered: UserValue) -> Settings:
    values = (None, find_text(entered.node))
    says_so = annotation in DO_NOT_WAIT and DO_NOT_WAIT[annotation] in values
    return {"blocking": Setting(False, entered.place)} if says_so else {}


PREFIX = "ciwait/"
PREFIXES = (PREFIX, werf.PREFIX, *DO_NOT_WAIT)
SKIPPED = "left out by ciwait/skip"

_SKIP = PREFIX + "skip"
_NAMES = (*KEYS, "skip")


def asks_to_skip(annotations: Mapping[str, UserValue]) -> bool:
    return _SKIP in annotations and BOOLEAN.read(annotations[_SKIP]._replace(label=_SKIP))


def read_annotations(annotations: Mapping[str, UserValue], findings: Findings) -> Settings:
    """The settings that annotations with one of `PREFIXES` make. ciwait's own beat the rest."""
    own: Settings = {}
    others: Settings = {}
    for annotation, entered in annotations.items():
        entered = entered._replace(label=annotation, hint="mend the annotation")
        with findings.collecting():
            if annotation.startswith(werf.PREFIX):
                others |= werf.read_werf(annotation.removeprefix(werf.PREFIX), entered, findings)
            elif not annotation.startswith(PREFIX):
                others |= read_do_not_wait(annotation, entered)
            elif annotation != _SKIP:
                own |= _read_own(annotation.removeprefix(PREFIX), entered)
    return others | own


def _read_own(written: str, entered: UserValue) -> Settings:
    key = KEYS.get(entered.key_among(written, _NAMES))
    if key is None:
        raise entered.refuse("is misspelt", f"write {_SKIP}")
    if isinstance(entered.node, str) and key.type.nests:
        entered = entered._replace(node=inline_node(key, entered.node))
    return read_key(key, entered)


def annotate(
    wait: Wait, annotations: Mapping[str, str], place: Location, *, is_named: bool = False
) -> tuple[Wait, tuple[str, ...]]:
    """The wait with a live object's annotations applied, and any warnings."""
    ours = {
        name: UserValue(Quoted(text), place)
        for name, text in annotations.items()
        if name.startswith(PREFIXES)
    }
    # Annotations say how an object comes up. They must not excuse it from going away.
    if not ours or wait.goal == "deleted":
        return wait, ()
    if asks_to_skip(ours):
        return replace(wait, skip=SKIPPED), ()
    findings = Findings()
    settings = read_annotations(ours, findings)
    findings.check()
    if is_named and f"{PREFIX}blocking" not in ours:  # the user's word beats another tool's
        settings.pop("blocking", None)
    annotated = _apply(wait, _allowed(wait, settings, findings), findings)
    return wait if annotated == wait else annotated, tuple(findings.warnings)


def _allowed(wait: Wait, settings: Settings, findings: Findings) -> Settings:
    allowed = {}
    for name, setting in settings.items():
        if name in wait.own_keys:
            continue
        if name in KEYS and not KEYS[name].live:
            findings.warn(f"{PREFIX}{name} is only read from a manifest", setting.place)
        else:
            allowed[name] = setting
    return allowed


def _apply(wait: Wait, settings: Settings, findings: Findings) -> Wait:
    if not settings.keys().isdisjoint(GOAL_KEYS):
        # The goal's keys bear on each other, so they are layered afresh.
        values = {name: value_of(wait, KEYS[name]) for name in ("state", *LANGUAGES)}
        goal = {name: Setting(value, Location(name)) for name, value in values.items() if value}
        own = {name: setting for name, setting in goal.items() if name in wait.own_keys}
        settings = layered(own, settings, goal)
        wait = replace(wait, state=None, checks=())
    trial = with_settings(wait, settings)
    for name in sorted(CONDITIONAL.intersection(settings)):
        if why := why_it_cannot_apply(name, trial):
            findings.warn(f"{name} is ignored: {why}", settings.pop(name).place)
    return with_settings(wait, settings)
