"""Warnings about input that is valid, but probably not what was meant."""

import re
from collections.abc import Sequence

from ciwait.config.problems import Findings, closest, quoted
from ciwait.config.skips import is_skipped
from ciwait.model.errors import Location
from ciwait.model.kinds import BUILT_IN
from ciwait.model.plan import Wait

_KIND_WORDS = [word for kind in BUILT_IN for word in (kind.name, kind.plural)]
_MOST_KINDS_CHECKED = 100


def warn_of_slips(waits: Sequence[Wait], skips: Sequence[str], findings: Findings) -> None:
    unknown = {w.resource.kind: w.location for w in waits if w.resource.group is None}
    for kind, place in list(unknown.items())[:_MOST_KINDS_CHECKED]:
        if meant := closest(kind, _KIND_WORDS, 0.85):
            findings.warn(f"{quoted(kind)} is not a built-in kind (did you mean {meant}?)", place)
    for wait in waits:
        selects_all = not (wait.resource.name or wait.selectors or wait.field_selector)
        if selects_all and "name" in wait.own_keys and re.fullmatch(r"[-a-z0-9.]+", wait.name):
            kind = wait.resource.kind
            message = f"name is only a label, so this waits for every {kind}"
            findings.warn(f"{message} (for one, write resource: {kind}/{wait.name})", wait.location)
    if any(wait.origin == "all" or wait.is_for_a_release for wait in waits):
        return
    left_out = [wait.resource for wait in waits if wait.skip]
    for pattern in skips:
        if not any(is_skipped([pattern], r.kind, r.group or "", r.name or "") for r in left_out):
            findings.warn(f"{quoted(pattern)} matches no manifest", Location("--skip"))
