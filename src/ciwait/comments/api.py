"""Requests to GitHub's or GitLab's REST API."""

import time
from collections.abc import Iterator, Mapping

import requests
import tenacity

from ciwait.model.shapes import Json, as_count, as_maps, as_number

_TIMEOUT, _LONGEST_PAUSE, _ATTEMPTS = 10, 20, 3
_PAGE, _MOST_PAGES = 100, 50


class NotCommented(OSError):
    """Its text says why, and never holds the token."""

    def __init__(self, why: str, status: int = 0) -> None:
        super().__init__(why)
        self.strerror, self.status = why, status


class _RateLimited(NotCommented):
    def __init__(self, pause: float) -> None:
        super().__init__("the API's rate limit is used up")
        self.pause = pause


class RestApi:
    def __init__(self, url: str, token: str, ca_file: str | None = None) -> None:
        self._url, self._token, self._ca_file = url.rstrip("/"), token, ca_file

    def call(self, method: str, path: str, body: Json | None = None) -> object:
        """Only a rate limit is tried again: after any other error, a comment may be there."""
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(_is_worth_a_pause),
            wait=_pause_asked_for,
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            reraise=True,
        )(self._call_once, method, path, body)

    def each(self, path: str) -> Iterator[Json]:
        for page in range(1, _MOST_PAGES + 1):
            items = as_maps(self.call("GET", f"{path}?per_page={_PAGE}&page={page}"))
            yield from items
            if len(items) < _PAGE:
                return

    def _call_once(self, method: str, path: str, body: Json | None) -> object:
        try:
            answer = requests.request(
                method,
                self._url + path,
                json=body,
                auth=self._authorize,
                timeout=_TIMEOUT,
                allow_redirects=False,
                verify=self._ca_file or True,
            )
            if 200 <= answer.status_code < 300:
                return answer.json()
        except (requests.RequestException, ValueError) as error:
            raise NotCommented(
                f"{self._url} gave no usable answer ({type(error).__name__})"
            ) from None
        if answer.status_code in (403, 429) and (pause := _pause(answer.headers)) is not None:
            raise _RateLimited(pause)
        raise NotCommented(f"{self._url} answered {answer.status_code}", answer.status_code)

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """As `auth`, or a login in .netrc would replace it."""
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request


def _pause(headers: Mapping[str, str]) -> float | None:
    if headers.get("X-RateLimit-Remaining") == "0" and "Retry-After" not in headers:
        return max(as_count(headers.get("X-RateLimit-Reset")) - time.time(), 1)
    return as_number(headers.get("Retry-After"))


def _is_worth_a_pause(error: BaseException) -> bool:
    return isinstance(error, _RateLimited) and error.pause <= _LONGEST_PAUSE


def _pause_asked_for(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return error.pause if isinstance(error, _RateLimited) else 0
