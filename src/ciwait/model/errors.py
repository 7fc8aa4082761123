"""Errors that are shown to the user. Their text never holds a credential."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Location:
    """A file and line, or another place such as `--timeout` or `Deployment/api`."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    location: Location | None = None
    suggestion: str = ""

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return place + self.message + (f" ({self.suggestion})" if self.suggestion else "")


class InputError(Exception):
    """Bad input, with every problem that was found."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class BadValue(ValueError):
    """One value that does not parse. The caller knows where it came from."""

    def __init__(self, message: str, suggestion: str = "") -> None:
        super().__init__(message)
        self.suggestion = suggestion


class ClusterError(Exception):
    """A read from the cluster did not succeed."""


class Unreachable(ClusterError):
    """No complete answer: refused, reset, timed out or cut short. Worth another try."""


class CredentialsError(ClusterError):
    """The kubeconfig, its credentials or the server's certificate cannot be used."""


class ApiError(ClusterError):
    """The server answered with an error status."""

    def __init__(self, status: int, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after = retry_after


class TooMany(ClusterError):
    """A list was not read, since narrower ones cost less."""

    def __init__(self, size: int) -> None:
        super().__init__(f"it has {size} objects")
        self.size = size


def status_of(error: BaseException | None) -> int:
    """Zero unless the server answered."""
    return error.status if isinstance(error, ApiError) else 0


def rejects_credentials(error: BaseException | None) -> bool:
    return isinstance(error, CredentialsError) or status_of(error) == 401
