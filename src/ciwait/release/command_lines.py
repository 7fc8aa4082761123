"""What the command line of the deploy, or of a process below it, says about who is deploying."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePath

from ciwait.release import recorder

_SHELLS = ("sh", "bash")
_STARTS_ANOTHER_PROGRAM = re.compile(r"[\n;&|`(]")
_VERSIONED = re.compile(r"(kubectl|oc|helm)([-_.]?v?\d.*)?")
# Their changes bear the name of Helm or of a GitOps controller, as other teams' do.
_WRITE_AS_OTHERS = {
    "werf": ("converge", "apply"),
    "nelm": ("install", "rollback"),
    "argocd": ("sync",),
    "flux": ("reconcile",),
}


def is_one_call(argv: Sequence[str]) -> bool:
    """Of kubectl, oc or Helm. The action and the GitLab job wrap even that in a shell."""
    if argv[0] in _SHELLS and "-c" in argv[-2:-1]:
        script = argv[-1].replace("\\\n", "").strip()
        with suppress(ValueError):
            words = shlex.split(script)
            is_on_the_path = words and words[0] in recorder.CHANGING
            if is_on_the_path and not _STARTS_ANOTHER_PROGRAM.search(script):
                argv = words
    return recorder.changes_the_cluster(recorder.tool_of(argv[0]), argv[1:])


def deploys_unrecorded(argv: Sequence[str]) -> bool:
    """Such as `/usr/bin/helm upgrade`, which passes the stand-in by."""
    program, arguments = PurePath(argv[0]).name, argv[1:]
    if tool := _VERSIONED.fullmatch(program):
        is_recorded = recorder.LOG_REQUESTS in arguments
        return not is_recorded and recorder.changes_the_cluster(tool[1], arguments)
    return not set(_WRITE_AS_OTHERS.get(program, ())).isdisjoint(arguments)
