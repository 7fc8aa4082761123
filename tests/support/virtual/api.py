"""The `ClusterApi` of a virtual cluster. `@serves(SomeRead)` teaches it a new type of read.

A handler takes the `VirtualReading` and the read, and posts updates. It may be a generator that
yields the seconds to pause. A `ClusterError` that it raises is posted as a refusal.
"""

import functools
from itertools import count
from typing import NamedTuple

from ciwait.kube.watch.updates import Loaded, Refused, Trouble
from ciwait.model.errors import ClusterError, Unreachable, status_of
from ciwait.model.plan import NO_CLUSTER
from tests.support.virtual.objects import NAMESPACE

LATENCY = 0.002
RETRY = 0.5
_HANDLERS = {}


def serves(read_type):
    def register(handler):
        _HANDLERS[read_type] = handler
        return handler

    return register


class ReadMade(NamedTuple):
    at: float
    read: object


class VirtualApi:
    def __init__(self, cluster, context, clock, reads):
        self.cluster, self.clock = cluster, clock
        self.context, self.namespace = context or "test", NAMESPACE
        self.server_start = cluster.time() - clock.now()
        self.server, self.names_a_namespace = cluster.server, cluster.names_a_namespace
        self.has_worked = False
        self._reads, self._readings = reads, []

    def start(self, read, post, *, has_worked=False):
        self._reads.append(ReadMade(self.clock.now(), read))
        reading = VirtualReading(self, post)
        self._readings.append(reading)
        self.cluster.timeline.play(reading.steps(read), unless=lambda: reading.stopped)
        return reading

    def allow_until(self, deadline):
        pass

    def holdup(self):
        return ""

    def drop_idle_connections(self):
        """There are none."""

    def close(self):
        for reading in self._readings:
            reading.stop()


class VirtualConnections:
    """`clusters` has one for each context, and for None."""

    def __init__(self, clusters, clock, reads):
        self._clusters, self._clock, self._reads = clusters, clock, reads
        self.named = functools.cache(self._connect)

    def of_call(self, call, server, named_context):
        contexts = (named_context, *self._clusters)
        return self.named(next(c for c in contexts if self._cluster(c).server == server))

    def _cluster(self, context):
        return self._clusters.get(context, self._clusters[None])

    def _connect(self, context):
        api = VirtualApi(self._cluster(context), context, self._clock, self._reads)
        if context == NO_CLUSTER:
            api.server = ""
        return api


class VirtualReading:
    def __init__(self, api, post):
        self.api, self.cluster, self.post = api, api.cluster, post
        self.progress_at = api.clock.now()
        self.stopped = self.hung_up = False

    def stop(self):
        self.stopped = True

    def hang_up(self):
        self.hung_up = True

    def steps(self, read):
        try:
            yield from _HANDLERS[type(read)](self, read) or ()
        except ClusterError as error:
            self.post(Refused(error))

    def connect(self, subject):
        """Pause until a request gets through, as a `Reader` tries again."""
        yield LATENCY
        doubts = count()
        while error := self.cluster.faults.error_for(subject):
            doubted = status_of(error) == 401 and self.api.has_worked and next(doubts) < 15 / RETRY
            if not (isinstance(error, Unreachable) or status_of(error) >= 429 or doubted):
                raise error
            self.post(Trouble(error))
            yield RETRY

    def load(self, subject, look):
        """Post what `look()` gives, subject to the cluster's faults."""
        yield from self.connect(subject)
        began, value = self.api.clock.now() - LATENCY, look()
        yield self.cluster.faults.delay_for(subject)
        self.progress_at, self.api.has_worked = self.api.clock.now(), True
        self.post(Loaded(value, began))
