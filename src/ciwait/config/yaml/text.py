"""From the bytes that editors and pipes produce to clean text with the same line numbers."""

import json
import re

from ciwait.config.problems import refusal
from ciwait.model.errors import Location

_CHATTER = re.compile(
    r"""(?:\#.*+\n|\n++|\ *+\n|(?:
        (?:Pulled|Digest|WARNING|Warning|Signed\ by|Using\ Key\ With\ Fingerprint):\ |
        Chart\ Hash\ Verified:\ |Release\ "|\w+\.go:\d+:\ |[IW]\d{4}\ \d\d:|(?:time=\S+\ )?level=|
        Getting\ updates|Hang\ tight|\.\.\.Successfully|Update\ Complete|Saving\ \d|Downloading\ |
        Deleting\ outdated|Building\ dependency|Templating\ release|Adding\ repo
    ).*+\n)*+""",
    re.VERBOSE,
)
_MANIFESTS_HEADING = re.compile(r"^(HOOKS|MANIFEST):$", re.MULTILINE)
_OTHER_OUTPUT = (
    ("([Ee]rror: |Error from server)", "an error message", "the command that wrote it failed"),
    ("LAST DEPLOYED: ", "a release's status, not its manifests", "use helm get manifest"),
)


def decode(data: bytes) -> str:
    """Bytes that are not text become U+FFFD: harmless in a comment, and refused in a value."""
    text = data.decode(json.detect_encoding(data), errors="replace")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    # Files joined by `cat` keep their byte order marks.
    return text.replace("\n\ufeff", "\n").lstrip("\ufeff").rstrip("\x1a")


def without_helm_lines(text: str) -> str:
    """Blank what Helm prints around manifests: pull notices, the release's status, its notes."""
    chatter = _CHATTER.match(text)
    start = chatter.end() if chatter else 0
    if text.startswith("NAME: ", start) and (body := _MANIFESTS_HEADING.search(text)):
        start = body.end()
        text = text[:start] + text[start:].partition("\nNOTES:\n")[0].replace(
            "\nMANIFEST:\n", "\n\n"
        )
    return "\n" * text.count("\n", 0, start) + text[start:]


def refuse_other_output(text: str, file: str) -> None:
    """What a pipe carries when its command failed, or was the wrong one."""
    for start, message, suggestion in _OTHER_OUTPUT:
        if found := re.search(f"^{start}", text, re.MULTILINE):
            place = Location(file, text.count("\n", 0, found.start()) + 1)
            raise refusal(message, place, suggestion)
