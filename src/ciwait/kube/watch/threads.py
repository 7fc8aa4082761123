"""The threads that feeds run on. However many feeds there are, these and their sockets are few."""

import heapq
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from itertools import count

Job = Callable[[], None]

_MOST_WORKING, _MOST_WATCHING = 16, 64
_RESERVED_DESCRIPTORS = 48  # for logs, checks and reports
_TURNS_A_SECOND = 50  # of all that is polled together
_NO_THREAD_PAUSE = 0.2


class Threads:
    """A job works for a moment and ends, or takes one of the places for watches and stays."""

    def __init__(self, most_working: int = _MOST_WORKING, most_watching: int | None = None) -> None:
        self._free_workers = most_working
        self._free_places = _places_for_watches() if most_watching is None else most_watching
        self._due: deque[Job] = deque()
        self._later: list[tuple[float, int, Job]] = []
        self._order = count()
        self._changed = threading.Condition()
        self._has_timer = False
        self._here = threading.local()

    @property
    def keeps_others_waiting(self) -> bool:
        """Whether this thread does, if it sleeps."""
        with self._changed:
            return bool(self._due) and getattr(self._here, "working", False)

    def pause(self, at_least: float) -> float:
        """Between two turns of one job. It grows with their number, to spare the server."""
        return max(at_least, (len(self._later) + len(self._due)) / _TURNS_A_SECOND)

    def submit(self, job: Job, delay: float = 0) -> None:
        with self._changed:
            if delay:
                heapq.heappush(self._later, (time.monotonic() + delay, next(self._order), job))
            else:
                self._due.append(job)
                self._start_workers()
            if self._later or self._due:
                self._has_timer = self._has_timer or _started(self._keep_time)
                self._changed.notify()

    def stay(self) -> bool:
        """Takes a place for this thread until its job ends. False: there is none."""
        with self._changed:
            if self._here.working and self._free_places:
                self._here.working = False
                self._free_places -= 1
                self._free_workers += 1
                self._start_workers()
            return not self._here.working

    def _start_workers(self) -> None:
        while self._due and self._free_workers and _started(self._work, self._due[0]):
            self._due.popleft()
            self._free_workers -= 1
        if self._due and self._free_workers:  # there was no thread, so the timer must try again
            self._changed.notify()

    def _work(self, job: Job) -> None:
        self._here.working = True
        try:
            job()
        finally:
            with self._changed:
                if self._here.working:
                    self._free_workers += 1
                else:
                    self._free_places += 1
                self._start_workers()

    def _keep_time(self) -> None:
        with self._changed:
            while True:
                while self._later and self._later[0][0] <= time.monotonic():
                    self._due.append(heapq.heappop(self._later)[2])
                self._start_workers()
                pauses = [self._later[0][0] - time.monotonic()] if self._later else []
                if self._due and self._free_workers:
                    pauses.append(_NO_THREAD_PAUSE)
                self._changed.wait(min(*pauses, threading.TIMEOUT_MAX) if pauses else None)


def _started(target: Callable[..., None], *arguments: Job) -> bool:
    try:
        threading.Thread(target=target, args=arguments, daemon=True).start()
    except RuntimeError:  # the system has none to give just now
        return False
    return True


def _places_for_watches() -> int:
    if sys.platform == "win32":
        return _MOST_WATCHING
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY:
        return _MOST_WATCHING
    return max(0, min(_MOST_WATCHING, (limit - _RESERVED_DESCRIPTORS) // 3))
