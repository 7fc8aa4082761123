"""The hosts that a container's command and env name. No other part of them is kept."""

import re
from functools import lru_cache

from ciwait.model.shapes import Json, as_maps, as_text

_LONGEST_TEXT = 20_000
_HOST = r"""["']?([a-z][a-z0-9.-]{0,252})(?![\w/@=-]|:[a-z])"""
_OPTIONS = r"(?:\s+-\S{1,20}(?:\s+\d{1,5})?){0,6}\s+"
# A bare word is not enough: `flask db upgrade` and `DB_NAME=db` name no host.
_AS_A_HOST = (
    r"://(?:[^\s/@]{0,200}@)?([a-z][a-z0-9.-]{0,252})(?![^\s/]{0,200}@)",
    r"/dev/tcp/([a-z0-9.-]{1,253})",
    r"(?<![\w./:-])([a-z][a-z0-9.-]{0,252}):(?:\d{2,5}(?![\w.@])|\$)",
    r"(?<![\w./:-])([a-z][a-z0-9.-]{0,252}\.svc[a-z.]{0,60})",
    rf"(?:(?<!\S)-[hH]\s*|(?i:host(?:name)?|addr(?:ess)?|server)(?:=|\s+)){_HOST}",
    rf"\b(?:nc|ncat|netcat|nslookup|dig|ping|telnet|curl|wget|getent\s+a?hosts){_OPTIONS}"
    r"""["']?([a-z][a-z0-9.-]{0,252})""",
)


def hosts_of(container: Json) -> frozenset[str]:
    lists = (container.get("command"), container.get("args"))
    words = [as_text(word) for each in lists if isinstance(each, list) for word in each]
    for variable in as_maps(container.get("env")):
        words.append(f"{as_text(variable.get('name'))}={as_text(variable.get('value'))}")
    return _hosts_in(" ".join(words)[:_LONGEST_TEXT])


@lru_cache(maxsize=256)
def _hosts_in(text: str) -> frozenset[str]:
    found = (host for pattern in _AS_A_HOST for host in re.findall(pattern, text))
    return frozenset(host.rstrip(".") for host in found)
