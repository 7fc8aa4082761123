"""The real clock."""

import time


class Stopwatch:
    def __init__(self) -> None:
        self.start = time.monotonic()
        self.started_at = time.time()

    def now(self) -> float:
        return time.monotonic() - self.start
