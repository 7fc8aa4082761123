"""How close a Service's selector comes to a pod template that it does not match."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from ciwait.model.objects import Obj
from ciwait.model.text import is_typo, some
from ciwait.rules.kinds.service import selector_of
from ciwait.rules.wiring.pod_templates import PodTemplate

Labels = Mapping[str, str]

_NAMES_THE_APP = frozenset({"app", "name", "run", "k8s-app", "app.kubernetes.io/name"})
# A StatefulSet adds it to each pod, so no template has it.
_POD_NAME = "statefulset.kubernetes.io/pod-name"
_KIND_AS_SUFFIX = re.compile(r"-(svc|service|deploy|deployment)$")


class Closeness(IntEnum):
    """The best explanation comes first."""

    TYPO = 0
    SAME_NAME = 1  # other labels, but the workload is named like the Service
    ADDS_KEYS = 2  # such as a leader's, which are set at run time
    UNRELATED = 3


class LabelMatch(NamedTuple):
    closeness: Closeness
    template: PodTemplate
    shared: int  # how many of the selector's labels it has
    instead: Labels  # what it has in place of the others
    lacks: tuple[str, ...]  # the keys that it has nothing for

    def __str__(self) -> str:
        owner = self.template.owner.ref
        if self.shared and not self.instead:
            return f"{owner} has no label {some(self.lacks)}"
        return f"{owner} has {written(self.instead or self.template.labels)}"


def written(labels: Labels) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(labels.items()))


def closest_first(service: Obj, templates: Sequence[PodTemplate]) -> list[LabelMatch]:
    return sorted(
        (_compare(service, template) for template in templates),
        key=lambda m: (m.closeness, -m.shared, not m.instead, m.template.owner.ref),
    )


def _compare(service: Obj, template: PodTemplate) -> LabelMatch:
    selector, labels = selector_of(service), template.labels
    unmet = {key: value for key, value in selector.items() if labels.get(key) != value}
    spare = {key: value for key, value in labels.items() if key not in selector}
    keys = {key: key if key in labels else _meant_key(key, unmet[key], spare) for key in unmet}
    instead = {key: labels[key] for key in keys.values() if key}
    shared = len(selector) - len(unmet)
    if template.runs_to_an_end:
        closeness = Closeness.UNRELATED
    elif all(meant and is_typo(unmet[key], labels[meant]) for key, meant in keys.items()):
        closeness = Closeness.TYPO
    elif not instead and (shared or _names_a_pod_of(template.owner, unmet)):
        closeness = Closeness.ADDS_KEYS
    elif _KIND_AS_SUFFIX.sub("", service.name) == _KIND_AS_SUFFIX.sub("", template.owner.name):
        closeness = Closeness.SAME_NAME
    else:
        closeness = Closeness.UNRELATED
    lacks = tuple(key for key, meant in keys.items() if not meant)
    return LabelMatch(closeness, template, shared, instead, lacks)


def _meant_key(key: str, value: str, labels: Labels) -> str | None:
    for other in labels:
        alike = key.rpartition("/")[2] == other.rpartition("/")[2] or {key, other} <= _NAMES_THE_APP
        if labels[other] == value and (alike or is_typo(key, other)):
            return other
    return None


def _names_a_pod_of(workload: Obj, labels: Labels) -> bool:
    return labels.get(_POD_NAME, "").rpartition("-")[0] == workload.name
