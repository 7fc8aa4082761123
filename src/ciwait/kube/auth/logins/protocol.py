"""What each cloud's login is given, and what it gives back."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from ciwait.model.errors import CredentialsError

TRY_AGAIN = 75  # the exit code when a service did not answer; EX_TEMPFAIL
REQUEST_TIMEOUT = 5  # seconds; several requests must fit in a plugin's time limit


@dataclass(frozen=True, slots=True)
class Token:
    value: str = field(repr=False)
    expires: float | None  # Unix time


class PluginFlags:
    """The flags that the kubeconfig gives to its plugin."""

    def __init__(self, arguments: Sequence[str]) -> None:
        self._values: dict[str, str] = {}
        rest = list(reversed(arguments))
        while rest:
            name, equals, value = rest.pop().partition("=")
            if not name.startswith("-"):
                continue
            if not equals:
                value = rest.pop() if rest and not _is_flag(rest[-1]) else "true"
            self._values[name] = value

    def get(self, *spellings: str) -> str:
        return next((self._values[name] for name in spellings if name in self._values), "")

    def is_on(self, name: str) -> bool:
        return self.get(name).lower() not in ("", "false")

    def allow_only(self, known: Collection[str]) -> None:
        """A flag that was passed over could have chosen another identity."""
        for name in self._values:
            if name not in known:
                raise needs_plugin(name)


def _is_flag(argument: str) -> bool:
    """A secret may start with one dash too, but is longer than a short flag."""
    return re.match(r"--|-[a-zA-Z](=|$)", argument) is not None


def needs_plugin(what: str) -> CredentialsError:
    return CredentialsError(f"{what} needs the plugin itself: install it, or use the runner action")
