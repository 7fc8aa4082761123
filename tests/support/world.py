"""A cluster in memory and a virtual clock, for putting waits to the rules."""

import copy
from datetime import UTC, datetime
from math import inf

from ciwait.expr.selectors import parse_selector
from ciwait.model.kinds import built_in
from ciwait.model.parse import parse_object
from ciwait.model.plan import Resource, Wait
from ciwait.model.pods import Event, Pod, Signature
from ciwait.rules.diagnosis.case import Case
from ciwait.rules.diagnosis.diagnose import diagnose
from ciwait.rules.policy.deadlines import Limits, conclude
from ciwait.rules.policy.patience import weigh_faults
from ciwait.rules.scene import RunFacts, Scene
from ciwait.rules.wait.assess import assess, query_for

START = 1_800_000_000.0


def stamp(seconds):
    """A timestamp this long after the run's start."""
    return datetime.fromtimestamp(int(START + seconds), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class World:
    loading = False

    def __init__(self, *objects, denied=()):
        self.objects, self.denied = {}, denied
        self.put(*objects)

    def put(self, *objects):
        for raw in objects:
            obj = parse_object(copy.deepcopy(raw))
            self.objects[obj.kind, obj.name] = obj

    def remove(self, raw):
        del self.objects[raw["kind"], raw["metadata"]["name"]]

    def find(self, query):
        if query.kind.name in self.denied:
            return None
        selector = parse_selector(query.labels)
        return [
            obj
            for obj in self.objects.values()
            if obj.kind == query.kind.name
            and query.name in ("", obj.name)
            and selector.matches(obj.labels)
        ]

    def find_if_allowed(self, query):
        return self.find(query)

    def at_hand(self, kinds, namespace, name=""):
        return []

    def departed(self, query):
        return ()

    def events(self, query, uid):
        if "Event" in self.denied:
            return None
        return [e for e in self.objects.values() if isinstance(e, Event) and e.about == uid]

    def is_overdue(self, query):
        return False

    def unready_pods(self, namespace):
        return [o for o in self.objects.values() if isinstance(o, Pod) and o.owner and not o.ready]

    def signature(self, run):
        return Signature.NO_LOG

    def kinds(self):
        return ()

    def kind_of(self, group, name):
        return built_in(name, group)

    def status_schema(self, kind):
        return "named fields"


class Watcher:
    """One wait, alone in its run."""

    def __init__(self, world, kind, name=None, *, started=START, **keys):
        self.world, self.started = world, started
        self.wait = Wait(f"{kind}/{name}", Resource(kind, name=name), **keys)
        self.query = query_for(self.wait, built_in(kind), "shop")
        self.memory = self.assessment = self.ending = None
        self.wake_at = inf

    def at(self, seconds):
        """The wait's status at that time, or `waiting`."""
        scene = self._scene(seconds)
        self.assessment = assess(self.wait, self.query, scene, lambda _: self.wait)
        self.memory, self.wake_at = scene.memory(), scene.wake_at - self.started
        stands = weigh_faults(self.assessment.faults, others_starting=False, last_other_passed=-inf)
        limits = Limits(self.wait.timeout, inf, inf)
        self.ending = conclude(self.assessment, self.wait, stands, limits, seconds)
        return self.ending.status if self.ending else "waiting"

    def diagnosis(self):
        assessment, how = self.assessment, self.ending.how if self.ending else ""
        case = Case(self.wait, self.query, "", assessment, assessment.faults, {}, self.world, how)
        return diagnose(case, self._scene(0))[0]

    def _scene(self, seconds):
        return Scene(self.world, self.started + seconds, RunFacts(self.started), self.memory)
