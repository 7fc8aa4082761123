"""The values that a wait's `jsonpath` checks saw, for later steps."""

import json
from collections.abc import Sequence

from ciwait.expr.evaluation import values_at
from ciwait.expr.jsonpath import parse_jsonpath
from ciwait.model.assessment import Assessment
from ciwait.model.kinds import SECRET, Kind
from ciwait.model.plan import Wait

_LONGEST = 1 << 16  # as JSON; a CI system takes about a megabyte of outputs


def values_seen(assessment: Assessment, wait: Wait, kind: Kind | None) -> tuple[object, ...]:
    """One for each check, in order: those on the objects, and then those under `http`."""
    if kind is None or kind.name == SECRET.name:
        return assessment.http_values
    paths = [parse_jsonpath(check.text) for check in wait.checks if check.language == "jsonpath"]
    # Findings may also be about the owners of the matched objects, or about what they deploy.
    objects = [finding.obj for finding in assessment.findings if finding.obj.kind == kind.name]
    objects.sort(key=lambda obj: (obj.namespace, obj.name))
    found = ([value for obj in objects for value in values_at(path, obj.raw)] for path in paths)
    return (*map(as_one_value, found), *assessment.http_values)


def as_one_value(matches: Sequence[object]) -> object:
    """None for no match, and a list for several."""
    value = matches[0] if len(matches) == 1 else list(matches) or None
    try:
        return value if len(json.dumps(value)) <= _LONGEST else None
    except RecursionError:
        return None
