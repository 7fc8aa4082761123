"""The kubelet's and the scheduler's words. No other file matches them.

A registry's words are in `faults/pull_errors.py`, and the API server's in `faults/admission.py`.
"""

import re

from ciwait.model.causes import Cause
from ciwait.model.pods import Event, Exit

# The kubelet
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
_PROBE_KILL, _STARTUP_KILL = " probe", "startup probe"
_EDIT_KILL = "definition changed"
_RESTARTING = "restarting failed container"
_PULL_FAILED = 'Failed to pull image "{image}"'
_ABOUT_THE_COMMAND = re.compile(r"\bexec(utable)?\b")
_BARE_ERROR = re.compile(r"Error: \w+")
_POD_AND_UID = re.compile(r" in pod \S+_\S+\([\w-]+\)$")

# The kubelet and the scheduler
_MISSING_CONFIG = re.compile(
    r'(secrets?|configmaps?) "[^"]+" not found|couldn\'t find key \S+ in \w+ \S+'
    r"|references non-existent \w+ key: \S+",
    re.I,
)
_MISSING_VOLUME = re.compile(
    r'persistentvolume(claim)?s? "[^"]+" not found|hostPath type check failed.*', re.I
)
_MISSING = ((Cause.MISSING_CONFIG, _MISSING_CONFIG), (Cause.MISSING_VOLUME, _MISSING_VOLUME))

# The volume controller
_NO_CLASS = re.compile(r'storageclass\S* "[^"]+" not found')

# The scheduler: what its later plugins add when they cannot help either.
_AFTERTHOUGHTS = re.compile(r"\. (no new claims to deallocate|preemption: |not found$).*", re.S)


def gist(message: str) -> str:
    """The heart of a message, for a one-line warning."""
    if named := _NO_SUCH_PORT.search(message):
        return f"it has no port named {named[1]}"
    return _AFTERTHOUGHTS.sub("", _WRAPPERS.sub("", message)).strip()


def closed_port(message: str) -> str | None:
    """The port that a probe found nothing listening on."""
    found = _NOT_LISTENING.search(message)
    return found[1] if found else None


def is_probe_kill(event: Event) -> bool:
    return event.reason == "Killing" and _PROBE_KILL in event.message


def is_kill_for_an_edit(event: Event) -> bool:
    return event.reason == "Killing" and _EDIT_KILL in event.message


def killing_probe(kill: Event) -> str:
    return "startup" if _STARTUP_KILL in kill.message else "liveness"


def is_probe_failure(event: Event, probe: str) -> bool:
    return event.reason == "Unhealthy" and event.message[: len(probe)].lower() == probe


def is_pull_failure(event: Event, image: str) -> bool:
    return event.message.startswith(_PULL_FAILED.format(image=image))


def is_about_the_command(start_error: str) -> bool:
    return bool(_ABOUT_THE_COMMAND.search(start_error))


def could_not_start(ended: Exit) -> bool:
    return ended.reason in ("StartError", "ContainerCannotRun")


def is_back_off(event: Event) -> bool:
    return event.reason == "BackOff" and _RESTARTING in event.message


def is_missing_class(event: Event) -> bool:
    return event.reason == "ProvisioningFailed" and bool(_NO_CLASS.search(event.message))


def is_bare_error(event: Event) -> bool:
    """It follows the event that has the detail."""
    return bool(_BARE_ERROR.fullmatch(event.message))


def without_pod_name(message: str) -> str:
    return _POD_AND_UID.sub("", message)


def what_is_missing(message: str) -> tuple[Cause, str] | None:
    """The cause, and the words that name the missing thing."""
    for cause, pattern in _MISSING:
        if found := pattern.search(message):
            return cause, found[0]
    return None
