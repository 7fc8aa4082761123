"""Removes credentials from text that others wrote: a server's answer or a plugin's stderr."""

import re
from collections.abc import Iterator, Mapping

from ciwait.model.text import without_terminal_codes

_HIDDEN = "[redacted]"
_SHORTEST = 4  # hiding anything shorter would spoil the text and give the value away
_SECRET_NAME = re.compile(r"token|secret|passw|key|credential|auth(?!or)", re.IGNORECASE)
_PLAIN_NAME = re.compile(r"(profile|region|path|home|file|dir|sock)$", re.IGNORECASE)
_SHAPES = re.compile(
    r"""
      -----BEGIN[ A-Z]*PRIVATE\ KEY-----.*?(?:-----END[ A-Z]*-----|\Z)
    | \beyJ[\w-]{8,}\.[\w.-]{8,}                         # a JWT
    | \b(?:k8s-aws-v1\.|ya29\.|sha256~)[\w.=-]{8,}       # EKS, Google and OpenShift tokens
    | (?<=://)[^\s/@]{1,512}(?=@)                        # a URL's user and password
    """,
    re.VERBOSE | re.DOTALL,
)
_LABELLED = re.compile(
    r"""(
      \b(?:bearer|authorization:\ basic)\ +(?=[\w.~+/=-]{8}) (?![a-z]{1,15}\b(?![.~+/=-]\w))
    | (?:token|secret|password|key|keydata|signature) (?: \\?["']\ *[:=]\ *\\?["'] | =["']? )
    | (?:token|secret|password):\ +(?=[\w.~+/=-]{12}) (?![a-z]{1,15}\b(?![.~+/=-]\w))
    ) [^\s"'&]+""",
    re.VERBOSE | re.IGNORECASE,
)


class Redactor:
    """Knows every credential seen so far, and the usual shapes of those it has not seen."""

    def __init__(self) -> None:
        self._known: set[str] = set()

    def remember(self, *secrets: str) -> None:
        lines = (line.strip() for secret in secrets for line in secret.splitlines())
        self._known.update([line for line in lines if len(line) >= _SHORTEST])

    def clean(self, text: str) -> str:
        text = _SHAPES.sub(_HIDDEN, without_terminal_codes(text))
        for secret in sorted(self._known.copy(), key=len, reverse=True):
            text = text.replace(secret, _HIDDEN)
        return _LABELLED.sub(rf"\1{_HIDDEN}", text)


def secrets_among(
    arguments: list[str], own: Mapping[str, str], inherited: Mapping[str, str]
) -> Iterator[str]:
    """What may be secret among a plugin's arguments, its own variables and those it inherits."""
    for name, value in inherited.items():
        if _SECRET_NAME.search(name) and len(value) >= 8 and not _PLAIN_NAME.search(name):
            yield value
    for name, value in own.items():
        if (_SECRET_NAME.search(name) or len(value) >= 8) and not _PLAIN_NAME.search(name):
            yield value
    for before, argument in zip(["", *arguments], arguments, strict=False):
        name, _, value = argument.partition("=")
        if value and _SECRET_NAME.search(name):
            yield value
        elif re.fullmatch(r"-[\w-]+", before) and _SECRET_NAME.search(before):
            yield "" if argument.startswith("--") else argument
        elif re.fullmatch(r"\w[\w.~+=-]{19,}", argument):
            yield argument
