"""werf's and nelm's tracking annotations, as ciwait's own settings."""

import re
from collections.abc import Callable
from typing import Any

from ciwait.config.keys import logs, values
from ciwait.config.keys.settings import PROBE_PATIENCE_FOR, Setting, Settings
from ciwait.config.keys.user_value import UserValue
from ciwait.config.keys.values import read_regex
from ciwait.config.problems import Findings, closest, quoted, suggest
from ciwait.expr.duration import parse_duration
from ciwait.model.errors import BadValue

PREFIX = "werf.io/"

_Read = Callable[[UserValue], Any]
_ABOUT_TRACKING = re.compile(r"\b(logs?|track|tracking|fail|failures?|probe|activity|messages)\b")
_GO_BOOLEANS = dict.fromkeys(("true", "True", "TRUE", "t", "T", "1"), True)
_GO_BOOLEANS |= dict.fromkeys(("false", "False", "FALSE", "f", "F", "0"), False)


def _one_of(meanings: dict[str, Any]) -> _Read:
    def parse(text: str) -> Any:
        if text not in meanings:
            raise BadValue(f"unknown value {quoted(text)}", suggest(text, meanings))
        return meanings[text]

    return lambda entered: entered.parse(parse)


def _go_duration(least: int) -> _Read:
    def parse(text: str) -> float:
        seconds = parse_duration(text)
        if seconds < least or (text != "0" and not text[-1].isalpha()):
            message = f"{quoted(text)} is not a duration of {least}s or more, with a unit"
            raise BadValue(message, "for example 90s")
        return seconds

    return lambda entered: entered.parse(parse)


def _containers(entered: UserValue) -> tuple[str, ...]:
    return entered.parse(logs.parse_containers)


_FAIL_MODES = {
    "FailWholeDeployProcessImmediately": "immediate",
    "HopeUntilEndOfDeployProcess": "hope",
    "IgnoreAndContinueDeployProcess": "ignore",
}
_TERMINATION_MODES = {"WaitUntilResourceReady": True, "NonBlocking": False}
_SKIP_LOGS = {text: "none" if skip else None for text, skip in _GO_BOOLEANS.items()}

ANNOTATIONS: dict[str, tuple[str, _Read]] = {
    "track-termination-mode": ("blocking", _one_of(_TERMINATION_MODES)),
    "fail-mode": ("fail-mode", _one_of(_FAIL_MODES)),
    "failures-allowed-per-replica": ("failures-allowed", values.whole_number(0).read),
    "no-activity-timeout": ("no-activity-timeout", _go_duration(1)),
    "skip-logs": ("logs.mode", _one_of(_SKIP_LOGS)),
    "skip-logs-for-containers": ("logs.skip-containers", _containers),
    "show-logs-only-for-containers": ("logs.containers", _containers),
    "log-regex": ("logs.regex", read_regex),
    "log-regex-skip": ("logs.skip-regex", read_regex),
    "show-logs-only-for-number-of-replicas": ("logs.replicas", values.whole_number(0).read),
    "show-service-messages": ("events", _one_of(_GO_BOOLEANS)),
}
# The rest of the annotation's name is a container's.
PER_CONTAINER: dict[str, tuple[str, _Read]] = {
    "log-regex-for-": (logs.REGEX_FOR, read_regex),
    "log-regex-skip-for-": (logs.SKIP_REGEX_FOR, read_regex),
    "ignore-readiness-probe-fails-for-": (PROBE_PATIENCE_FOR, _go_duration(0)),
}


def read_werf(name: str, entered: UserValue, findings: Findings) -> Settings:
    """The setting for the annotation `werf.io/NAME`, if it has one."""
    meaning = ANNOTATIONS.get(name)
    for prefix, (key, read) in PER_CONTAINER.items():
        if name.startswith(prefix):
            container = entered._replace(node=name.removeprefix(prefix)).parse(logs.parse_container)
            meaning = key + container, read
    if meaning is None:
        if _ABOUT_TRACKING.search(name) or closest(name, ANNOTATIONS, 0.85):
            findings.warn(
                f"{quoted(PREFIX + name)} is not supported, and is ignored", entered.place
            )
        return {}
    key, read = meaning
    value = read(entered)
    return {} if value is None else {key: Setting(value, entered.place)}
