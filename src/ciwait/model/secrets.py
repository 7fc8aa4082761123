"""The values of a run's own Secrets, which no output may show."""

import base64
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ciwait.model.shapes import Json, as_map, as_text

SHORTEST = 12  # a shorter value is too often an ordinary word or number

# A credential inside a value that is a URL or a whole configuration file.
_INNER = re.compile(
    r"""://[^\s/:@]{0,256}:([^\s@]{1,512})@
    | (?:pass|pwd|secret|token|key|auth)\w{0,20}["']?\ ?[:=]\ ?["']?([^\s"',;&]+)""",
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class SecretValues:
    values: frozenset[str] = field(default=frozenset(), repr=False)


def secret_values(*manifests: Json) -> SecretValues:
    """Of those manifests that are Secrets."""
    found = (
        part
        for manifest in manifests
        if (manifest.get("apiVersion"), manifest.get("kind")) == ("v1", "Secret")
        for value in _values(manifest)
        for part in _parts(value)
    )
    return SecretValues(frozenset(part for part in found if len(part) >= SHORTEST))


def _values(secret: Json) -> Iterator[str]:
    yield from map(as_text, as_map(secret.get("stringData")).values())
    for encoded in as_map(secret.get("data")).values():
        try:
            yield base64.b64decode(as_text(encoded)).decode()
        except ValueError:  # binary, or plain text where base64 belongs
            yield as_text(encoded)


def _parts(value: str) -> Iterator[str]:
    """Logs come in lines, and an app may print only the password that it found in a value."""
    if len(value.strip()) >= SHORTEST:
        yield base64.b64encode(value.encode(errors="replace")).decode()
    for line in value.splitlines():
        yield line.strip()
        yield from (inner[1] or inner[2] for inner in _INNER.finditer(line))
