"""The faults that one deploy's relay injects."""

import threading
import time

FAULTS = ("drop", "refuse", "freeze", "429", "500", "410", "slow", "expiry")
SLOW_FOR = 8


class Weather:
    """One to four faults, a few seconds apart, from the run's first request on."""

    def __init__(self, relay, random):
        self.injected = []
        self.outages = []  # (began, ended) in monotonic time
        self._relay, self._over = relay, threading.Event()
        self._plan = [
            (random.uniform(0, 2.5), random.choice(FAULTS), random.uniform(0.5, 4))
            for _ in range(random.randint(1, 4))
        ]
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._over.set()
        self._thread.join()

    def _run(self):
        while not self._relay.requests and not self._over.wait(0.05):
            pass
        for pause, fault, seconds in self._plan:
            if self._over.wait(pause):
                return
            if fault == "expiry" and fault in self.injected:
                continue  # no token lives for less time than a login takes
            self._inject(fault, seconds)
            self.injected.append(fault)

    def _inject(self, fault, seconds):
        relay, now = self._relay, time.monotonic()
        # These two are no outage, so they never excuse exit 4.
        if fault == "slow":
            relay.slow_down(min(seconds, 3), SLOW_FOR)
            return
        if fault == "expiry":
            relay.replace_token()
            return
        if fault == "freeze":
            relay.freeze()
            seconds = 0
        elif fault == "410":
            relay.answer(410, times=1, when=lambda request: request.is_watch)
            relay.expire_watches()
            return
        elif fault == "drop":
            relay.drop()
            seconds = 0
        elif fault == "refuse":
            relay.refuse(seconds)
        else:
            relay.answer(int(fault), seconds=seconds, retry_after=1 if fault == "429" else None)
            relay.drop()
        self.outages.append((now, now + seconds))
