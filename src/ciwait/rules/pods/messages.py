"""The heart of a node's or a scheduler's message, for a one-line warning."""

import re

_NOT_LISTENING = re.compile(r":(\d+): connect: connection refused")
_NO_SUCH_PORT = re.compile(r'strconv\.Atoi: parsing ("[^"]*"): invalid syntax')
_WRAPPERS = re.compile(
    r"^\w+ probe (failed|errored[\w ]*):\s*"
    r"|rpc error: code = \w+ desc = "
    r"|failed to (exec in container|create containerd task):.*unable to start container process: "
    r"|error during container init: "
    r"|: unknown$"
    r'| \(pod: "[^"]*", container: [^)]*\)$'
    r'|^Exec lifecycle hook .*? failed - error: |, message: ".*"$',
    re.S,
)
# What the scheduler's later plugins add when they cannot help either.
_AFTERTHOUGHTS = re.compile(r"\. (no new claims to deallocate|preemption: |not found$).*", re.S)


def gist(message: str) -> str:
    if named := _NO_SUCH_PORT.search(message):
        return f"it has no port named {named[1]}"
    return _AFTERTHOUGHTS.sub("", _WRAPPERS.sub("", message)).strip()


def closed_port(message: str) -> str | None:
    """The port that a probe found nothing listening on."""
    found = _NOT_LISTENING.search(message)
    return found[1] if found else None
