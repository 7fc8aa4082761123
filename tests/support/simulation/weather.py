"""The faults of one simulated run's connection."""

from math import inf

from ciwait.model.errors import ApiError

_FAULTS = ("outage", "outage", "429", "500", "freeze", "slow", "slow", "renewal", "expiry")
_NOTICED_AFTER = 20  # a frozen watch, by the real feed


class Weather:
    """Up to three faults, one after another. Only a token's `expiry` is for good."""

    def __init__(self, random, cluster):
        self.injected = []  # (fault, began, ended)
        self.slowest = 0
        self._random, self._cluster = random, cluster

    @property
    def calm_at(self):
        return max((ended for _, _, ended in self.injected), default=0)

    @property
    def has_expired(self):
        return self.calm_at == inf

    def hinders_reads(self, since, until):
        spans = ((began, ended) for fault, began, ended in self.injected if fault != "freeze")
        return any(began <= until and ended + self.slowest >= since for began, ended in spans)

    def steps(self):
        random, faults = self._random, self._cluster.faults
        for _ in range(random.randint(0, 3)):
            yield random.uniform(0.1, random.choice([2, 10, 40]))
            fault, began = random.choice(_FAULTS), self._cluster.timeline.now
            seconds = self._inject(fault, random.uniform(1, random.choice([5, 25])))
            self.injected.append((fault, began, began + seconds))
            if seconds == inf:
                return
            frozen = [watch for watch in faults.watches if watch.frozen]
            yield seconds
            faults.heal()
            for watch in frozen:
                watch.broken |= watch.frozen

    def _inject(self, fault, seconds):
        """Returns how long it lasts."""
        faults = self._cluster.faults
        match fault:
            case "outage":
                faults.fail()
            case "429" | "500":
                faults.fail(error=ApiError(int(fault), f"injected {fault}"))
            case "freeze":
                faults.freeze()
                return _NOTICED_AFTER
            case "slow":
                delay = self._random.choice([1, 4, 13])
                faults.delay(by=delay)
                self.slowest = max(self.slowest, delay)
                return 3 * seconds
            case "renewal":
                faults.expire_token()
                return min(seconds, 5)
            case "expiry":
                faults.expire_token()
                return inf
        return seconds
