"""Which values are secret: those of Secrets, and those under secret-like names."""

import base64
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

from ciwait.masking.shapes import SECRET_NAME, is_placeholder, looks_random
from ciwait.model.plan import SecretValues
from ciwait.model.shapes import Json, as_map, as_text

# From this length on, a value is seldom an ordinary word. Hiding one below the least would spoil
# the text, and give the value away.
_LONG, _LEAST = 12, 4
# A credential inside a value that is a URL or a whole configuration file.
_IN_A_URL = re.compile(r"://[^\s/:@]{0,256}:([^\s@]{1,512})@")
_SETTING = re.compile(r"""([\w.-]{1,80})["']? ?[:=] ?["']?([^\s"',;&]+)""")
_FROM_LITERAL = re.compile(r"--from-literal[= ]['\"]?[\w.-]+=([^\s'\"]+)")


def known(*credentials: str) -> SecretValues:
    """For what is certain to be secret, however it looks."""
    lines = {line.strip() for credential in credentials for line in credential.splitlines()}
    return SecretValues(frozenset(line for line in lines if len(line) >= _LEAST))


def secret_values(*manifests: Json) -> SecretValues:
    """Of those manifests that are Secrets."""
    secrets = (m for m in manifests if (m.get("apiVersion"), m.get("kind")) == ("v1", "Secret"))
    return _sorted(part for each in secrets for entry in _entries(each) for part in _parts(*entry))


def secrets_among(arguments: Sequence[str], variables: Mapping[str, str]) -> SecretValues:
    """Of a command line, which may be a whole script, and its environment."""
    text = " ".join(arguments)
    found = [("password", value) for value in _FROM_LITERAL.findall(text)]
    found += (
        ("password", value) for value in _IN_A_URL.findall(" ".join([text, *variables.values()]))
    )
    found += ((name, value) for name, value in variables.items() if SECRET_NAME.search(name))
    for word in (*arguments, *text.split()):
        # As in `--set a=1,db.password=x`. The value of the last may hold anything.
        for at in (each.start() for each in re.finditer(r"(?<![\w.-])[\w.\[\]-]{1,200}=", word)):
            name, _, value = word[at:].partition("=")
            if SECRET_NAME.search(name):
                found += ((name, each.strip("'\";")) for each in (value, value.split(",")[0]))
    for words in (arguments, text.split()):
        for flag, value in pairwise(words):
            is_a_pair = re.fullmatch(r"-[\w.-]+", flag) and not value.startswith("-")
            found += [(flag, value.strip("'\";"))] if is_a_pair and SECRET_NAME.search(flag) else []
    return _sorted((name, line.strip()) for name, value in found for line in value.splitlines())


def _entries(secret: Json) -> Iterator[tuple[str, str]]:
    yield from ((key, as_text(value)) for key, value in as_map(secret.get("stringData")).items())
    for key, encoded in as_map(secret.get("data")).items():
        try:
            yield key, base64.b64decode(as_text(encoded)).decode()
        except ValueError:  # binary, or plain text where base64 belongs
            yield key, as_text(encoded)


def _parts(key: str, value: str) -> Iterator[tuple[str, str]]:
    """Logs come in lines, and an app may print only the password that it found in a value."""
    lines = value.strip().splitlines()
    if value != value.strip() or len(lines) > 1:  # its base64 is not that of any line
        yield "", base64.b64encode(value.encode(errors="replace")).decode()
    for line in lines:
        yield key if len(lines) == 1 else "", line.strip()
        yield from (("password", each) for each in _IN_A_URL.findall(line))
        yield from (each for each in _SETTING.findall(line) if SECRET_NAME.search(each[0]))


def _sorted(named: Iterable[tuple[str, str]]) -> SecretValues:
    """A short, ordinary value counts only under a secret-like name, and only as a whole word."""
    anywhere, words = set(), set()
    for name, value in named:
        if len(value) < _LEAST or is_placeholder(value):
            continue
        if len(value) >= _LONG or looks_random(value):
            anywhere.add(value)
        elif SECRET_NAME.search(name):
            words.add(value)
    return SecretValues(frozenset(anywhere), frozenset(words))
