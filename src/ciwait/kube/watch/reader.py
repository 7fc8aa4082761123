"""A thread that reads one thing from a cluster, tries again while that makes sense, and reports."""

import threading
import time
from collections.abc import Callable
from math import inf
from typing import NoReturn, TypeVar

import tenacity

from ciwait.kube.http.transport import ResponseStream
from ciwait.kube.watch.client import Client
from ciwait.kube.watch.threads import Threads
from ciwait.kube.watch.updates import Refused, Trouble, Update
from ciwait.model.errors import (
    ApiError,
    ClusterError,
    Unreachable,
    rejects_credentials,
    status_of,
)

T = TypeVar("T")

_BACKOFF = tenacity.wait_random_exponential(multiplier=0.2, min=0.1, max=2)
_LONGEST_RETRY_AFTER = 60
# A restarted API server refuses everyone until its caches are filled, and tokens get rotated.
_REFUSAL_PATIENCE = 15


class _Stopped(Exception):
    pass


class _Again(Exception):
    """Gives up the thread. The job is run anew after a pause."""

    def __init__(self, pause: float) -> None:
        self.pause = pause


class Reader:
    def __init__(
        self,
        client: Client,
        job: Callable[["Reader"], None],
        post: Callable[[Update], None],
        *,
        has_worked: bool = False,
    ) -> None:
        self.client = client
        self.has_worked = has_worked  # this very read, so a refusal is news
        self._progress_at = self.client.now()
        self._threads: Threads | None = None
        self._queued = False
        self._job, self._post = job, post
        self._stop = threading.Event()
        self._stream: ResponseStream | None = None
        self._doubts_denials = False
        self._refused_since: float | None = None

    @property
    def progress_at(self) -> float:
        """While it queues for a thread, it gets on as the others do."""
        return (
            max(self._progress_at, self.client.answered_at) if self._queued else self._progress_at
        )

    def start(self, threads: Threads | None = None) -> None:
        """With `threads`, the job must bear being run again from its beginning."""
        self._threads, self._queued = threads, threads is not None
        if threads:
            threads.submit(self._run)
            return
        try:
            threading.Thread(target=self._run, daemon=True).start()
        except RuntimeError:
            self.post(Refused(ClusterError("this machine has no thread to spare")))

    def may_stay(self) -> bool:
        """Whether the job may keep its thread for good."""
        return self._threads is None or self._threads.stay()

    def meanwhile(self, job: Callable[[], None], delay: float) -> None:
        """On another thread."""
        assert self._threads
        self._threads.submit(job, delay)

    def run_again(self, pause: float) -> NoReturn:
        raise _Again(pause)

    def stop(self) -> None:
        self._stop.set()
        self.hang_up()

    def hang_up(self) -> None:
        """A watch then resumes on a new connection."""
        if self._stream:
            self._stream.close()

    def post(self, update: Update) -> None:
        self._post(update)

    def progressed(self) -> None:
        self._progress_at = self.client.now()
        self.has_worked, self._refused_since = True, None
        self.client.rejected_since = inf
        self.sleep(0)

    def sleep(self, seconds: float) -> None:
        if self._stop.wait(seconds):
            raise _Stopped

    def hold(self, stream: ResponseStream) -> ResponseStream:
        """So that `stop` can end a read that is blocked."""
        self._stream = stream
        if self._stop.is_set():
            stream.close()
        return stream

    def persist(self, action: Callable[[], T]) -> T:
        """Until it works, with jittered back-off. What another try cannot mend is raised."""
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._may_pass),
            wait=_back_off,
            sleep=self._pause_before_retry,
            before_sleep=self._report,
        )(lambda: self._attempt(action))

    def repeat(self, action: Callable[[], object], interval: float) -> None:
        """Until it returns something true."""
        tenacity.Retrying(
            retry=tenacity.retry_if_result(lambda done: not done),
            wait=tenacity.wait_fixed(interval),
            sleep=self.sleep,
        )(action)

    def _attempt(self, action: Callable[[], T]) -> T:
        try:
            return action()
        except ApiError as error:
            after_outage = time.monotonic() - self.client.last_outage < _REFUSAL_PATIENCE
            suspect = error.status == 403 and after_outage and not self.has_worked
            self._doubts_denials = self.has_worked or (suspect and not self.client.is_ready())
            if self._doubts_denials or not suspect:
                raise
        return action()  # it may have become ready only just now

    def _pause_before_retry(self, seconds: float) -> None:
        if self._threads and self._threads.keeps_others_waiting:
            self.run_again(seconds)
        self.sleep(seconds)

    def _run(self) -> None:
        self._progress_at, self._queued = self.progress_at, False
        try:
            self.sleep(0)
            self._job(self)
        except _Stopped:
            pass
        except _Again as again:
            assert self._threads
            self._queued = True
            self._threads.submit(self._run, self._threads.pause(again.pause))
        except Exception as error:
            self.post(Refused(error))

    def _may_pass(self, error: BaseException) -> bool:
        now = time.monotonic()
        status = status_of(error)
        if isinstance(error, Unreachable) or status >= 500 or status in (408, 429):
            self.client.last_outage = now
            return True
        if rejects_credentials(error):
            surprising = self.client.has_worked
            self.client.rejected_since = min(self.client.rejected_since, now)
            if not self.has_worked:  # new reads follow one another, so they share their patience
                self._refused_since = self.client.rejected_since if surprising else None
        else:
            surprising = status == 403 and self._doubts_denials
        if surprising and self._refused_since is None:
            self._refused_since = now
        return surprising and now - (self._refused_since or now) < _REFUSAL_PATIENCE

    def _report(self, state: tenacity.RetryCallState) -> None:
        error = state.outcome.exception() if state.outcome else None
        if isinstance(error, ClusterError):
            self.post(Trouble(error))


def _back_off(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return time_asked_for(error) + _BACKOFF(state)


def time_asked_for(error: BaseException | None) -> float:
    asked = error.retry_after or 0 if isinstance(error, ApiError) else 0
    return min(asked, _LONGEST_RETRY_AFTER)
