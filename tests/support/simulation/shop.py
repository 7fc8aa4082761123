"""Deploys a release as Helm would, answers for its app, and knows whether it really works."""

from datetime import datetime
from math import inf

from tests.support.deploys import V1, V2
from tests.support.helm_records import hook, record
from tests.support.simulation.releases import HOLD, PANIC
from tests.support.virtual.apps import says
from tests.support.virtual.objects import NAMESPACE
from tests.support.virtual.scripts import crashes

REVISION = 2
_GIVES_UP_AFTER = 25


class Shop:
    def __init__(self, draft, before):
        """`before`: the old version is `absent`, `healthy` or `crashing`."""
        self._cluster, self._random, self.release = draft.cluster, draft.random, draft.release
        self.began_at = self.applied_at = inf
        self._cluster.app = self._answer
        new, self._old = self.release.objects["deployment/web"], None
        if before != "absent":
            self._old = draft.web("settled" if before == "healthy" else crashes(log=PANIC), V1)
            self.release.add(new)
            self._apply(self._old, record(REVISION - 1, "deployed", self._old))
            self._cluster.sleep(100)

    @property
    def now(self):
        return self._cluster.timeline.now

    def announce(self):
        self._record("pending-upgrade", "Running")

    def steps(self, longest_gap):
        """Yields its pauses, and returns the deploy tool's exit code."""
        self.began_at, release = self.now, self.release
        self.announce()
        if release.hook:
            job = self._cluster.apply(release.hook, NAMESPACE)
            while not (status := self._cluster.get(job)["status"]).get("conditions"):
                yield 1
            if status["failed"]:
                return self._record("failed", "Failed")
        objects = list(release.objects.values())
        self._random.shuffle(objects)
        for obj in objects:
            self._apply(obj)
            if longest_gap:
                yield self._random.uniform(0, longest_gap)
        if not release.is_rolled_back:
            return self._record("deployed", "Succeeded")
        yield _GIVES_UP_AFTER
        rollback = record(REVISION + 1, "deployed", self._old, description="Rollback to 1")
        code = self._record("failed", "Succeeded")
        self._apply(self._old, rollback)
        return code

    def works(self, *, is_asked):
        if self.now < self.applied_at:
            return False
        servers = [pod for pod in self._cluster.stored("Pod") if _app_of(pod) in ("web", "db")]
        wanted = sum(obj["spec"].get("replicas", 0) for obj in self.release.objects.values())
        warm_up = self.release.warm_up if is_asked else 0
        return (
            len(servers) == wanted
            and all(self._age(pod) >= HOLD for pod in servers)
            and all(_is_new(p) and self._age(p) >= warm_up for p in servers if _app_of(p) == "web")
            and all(job["status"]["succeeded"] for job in self._cluster.stored("Job"))
        )

    def _record(self, status, hook_phase):
        hooks = [hook(self.release.hook, hook_phase)] if self.release.hook else []
        self._apply(record(REVISION, status, *self.release.objects.values(), hooks=hooks))
        if status != "pending-upgrade":
            self.applied_at = self.now
        return int(status == "failed")

    def _apply(self, *objects):
        for obj in objects:
            self._cluster.apply(obj, NAMESPACE)

    def _age(self, pod):
        """For how long a ready pod's container has run."""
        for status in pod["status"].get("containerStatuses", ()):
            if status["ready"]:
                began = datetime.fromisoformat(status["state"]["running"]["startedAt"])
                return self._cluster.time() - began.timestamp()
        return -inf

    def _answer(self, get):
        route, release = get.route, self.release
        if route and (error := self._cluster.faults.error_for("app")):
            return says(0, problem=str(error))
        pods = [p for p in self._cluster.stored("Pod") if _app_of(p) == "web" and self._age(p) >= 0]
        if route and not route.service:
            pods = [pod for pod in pods if pod["metadata"]["name"] == route.pod]
        if not pods:
            return says(0, problem="no endpoints available") if route else says(502)
        if not _is_new(pod := self._random.choice(pods)):
            return says(200, "v1")
        return says(503 if self._age(pod) < release.warm_up else release.status, release.body)


def _app_of(pod):
    return pod["metadata"]["labels"]["app"]


def _is_new(pod):
    return pod["spec"]["containers"][0]["image"] == V2
