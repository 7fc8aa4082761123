"""The key `release`, which takes the place of `resource`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ciwait.config import values
from ciwait.config.given import Given
from ciwait.config.problems import Findings, quoted
from ciwait.config.resources import named
from ciwait.model.errors import Problem
from ciwait.model.plan import EVERY_NAMESPACE, HELM_RELEASE, Wait


def _read(given: Given) -> dict[str, object]:
    resource = given.parse(lambda text: named(HELM_RELEASE, text))
    return {"release": resource.name, "resource": resource}


RELEASE = values.ValueType(_read, values.SCALAR, "NAME")


def check_releases(waits: Iterable[Wait], findings: Findings) -> None:
    for wait in waits:
        for message, suggestion in _mistakes(wait) if wait.is_for_a_release else ():
            findings.add(Problem(message, wait.location, suggestion))


def _mistakes(wait: Wait) -> Iterator[tuple[str, str]]:
    if replace(wait.resource, name=None) != HELM_RELEASE:
        yield "a wait has a resource or a release, not both", "make it two waits"
    if wait.namespace == EVERY_NAMESPACE:
        yield "a release is in one namespace", "name it"
    if wait.goal == "deleted":
        yield "a release cannot be awaited as deleted", "use helm uninstall --wait"
    if wait.revision and not re.fullmatch("[1-9][0-9]{0,8}", wait.revision):
        yield f"{quoted(wait.revision)} is not a Helm revision", "helm history lists the numbers"
