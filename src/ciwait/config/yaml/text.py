"""From the bytes that editors and pipes produce to clean text with the same line numbers."""

import codecs
import re
from io import IncrementalNewlineDecoder

from ciwait.config.problems import refusal
from ciwait.model.errors import Location

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CHATTER = re.compile(
    r"""(?:\#.*+\n|\n++|\ *+\n|(?:
        (?:Pulled|Digest|WARNING|Warning|Signed\ by|Using\ Key\ With\ Fingerprint):\ |
        Chart\ Hash\ Verified:\ |Release\ "|\w+\.go:\d+:\ |[IW]\d{4}\ \d\d:|(?:time=\S+\ )?level=|
        Getting\ updates|Hang\ tight|\.\.\.Successfully|Update\ Complete|Saving\ \d|Downloading\ |
        Deleting\ outdated|Building\ dependency|Templating\ release|Adding\ repo
    ).*+\n)*+""",
    re.VERBOSE,
)
_BLOCK = 1 << 16
_MANIFESTS_HEADING = re.compile(r"^(HOOKS|MANIFEST):$", re.MULTILINE)
_OTHER_OUTPUT = (
    (
        ("Error: ", "error: ", "Error from server"),
        "an error message",
        "the command that wrote it failed",
    ),
    (("LAST DEPLOYED: ",), "a release's status, not its manifests", "use helm get manifest"),
)


def decode(data: bytes) -> str:
    """Bytes that are not text become U+FFFD: harmless in a comment, and refused in a value."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and data[:2].count(0) == 1:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    text = data.decode(encoding, "replace")
    if "\r" in text:
        text = IncrementalNewlineDecoder(None, True).decode(text.replace("\r\r\n", "\n"), True)
    # Files joined by `cat` keep their byte order marks.
    return text.replace("\n\ufeff", "\n").lstrip("\ufeff").rstrip("\x1a")


def without_helm_lines(text: str) -> str:
    """Blank what Helm prints around manifests: pull notices, the release's status, its notes."""
    start = _end_of_chatter(text)
    if text.startswith("NAME: ", start) and (body := _MANIFESTS_HEADING.search(text)):
        start = body.end()
        text = text[:start] + text[start:].partition("\nNOTES:\n")[0].replace(
            "\nMANIFEST:\n", "\n\n"
        )
    return "\n" * text.count("\n", 0, start) + text[start:]


def _end_of_chatter(text: str) -> int:
    """Block by block, so that padding which repeats is read only once."""
    start, all_chatter = 0, set()
    while start < len(text):
        block = text[start : text.find("\n", start + _BLOCK) + 1 or len(text)]
        if block not in all_chatter:
            chatter = _CHATTER.match(block)
            if chatter and chatter.end() < len(block):
                return start + chatter.end()
            all_chatter.add(block)
        start += len(block)
    return start


def refuse_other_output(text: str, file: str) -> None:
    """What a pipe carries when its command failed, or was the wrong one."""
    text = "\n" + text
    for starts, message, suggestion in _OTHER_OUTPUT:
        # Looking for one character is many times quicker, and often enough.
        found = (text.find("\n" + start) for start in starts if start[0] in text)
        if positions := [position for position in found if position >= 0]:
            place = Location(file, text.count("\n", 0, min(positions)) + 1)
            raise refusal(message, place, suggestion)
