"""The causes, their docs and their use agree."""

import re
from pathlib import Path

import ciwait
from ciwait.model.causes import Cause, Severity

DOCS = Path(__file__).parents[2] / "docs" / "causes.md"


def test_every_cause_is_documented_with_its_grace():
    entries = dict(re.findall(r"^### (\S+)\n(.*)", DOCS.read_text(encoding="utf-8"), re.M))
    assert entries.keys() == set(Cause)
    for cause in Cause:
        if cause.severity is Severity.MAY_HEAL:
            assert entries[cause].startswith(f"Grace: {cause.grace}s.")


def test_every_cause_is_used():
    package = Path(ciwait.__file__).parent
    sources = (path for path in package.rglob("*.py") if path.name != "causes.py")
    text = "".join(path.read_text(encoding="utf-8") for path in sources)
    assert [cause for cause in Cause if f"Cause.{cause.name}" not in text] == []
