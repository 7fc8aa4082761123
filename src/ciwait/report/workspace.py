"""A file's name as the CI system knows it: from the top of the checkout."""

import os
from collections.abc import Mapping
from pathlib import Path

from ciwait.model.errors import Location
from ciwait.report.text import one_line


def checkout_path(location: Location, environ: Mapping[str, str]) -> str:
    """Nothing for a flag, standard input or inline YAML."""
    if not os.path.isfile(location.file):  # noqa: PTH113 - never raises
        return ""
    path = Path(location.file).resolve()
    top = Path(environ.get("GITHUB_WORKSPACE") or environ.get("CI_PROJECT_DIR", "")).resolve()
    name = path.relative_to(top) if path.is_relative_to(top) else Path(location.file)
    return one_line(name.as_posix())


def workflow_path(environ: Mapping[str, str]) -> str:
    """The GitHub workflow that is running, if one is."""
    _, folder, rest = environ.get("GITHUB_WORKFLOW_REF", "").rpartition(".github/workflows/")
    return one_line(folder + rest.partition("@")[0]) if folder else ""
