"""What is shipped, and the verdict that it deserves. A release has one story, good or bad."""

from dataclasses import dataclass, field
from math import inf

from tests.support import manifests, wiring
from tests.support.deploys import V2
from tests.support.virtual.scripts import cannot_pull, completes, crashes, script, starts

STARTED = "listening on 8080"
PANIC = "panic: index out of range"
HOLD = 4  # a new container is watched for 5 s, from a start time in whole seconds
_OF_HELM = {"metadata": {"annotations": {"meta.helm.sh/release-name": "shop"}}}
_HOOK = {"metadata": {"annotations": {"helm.sh/hook": "pre-upgrade"}}}


@dataclass
class Release:
    objects: dict = field(default_factory=dict)  # by `kind/name`
    hook: dict | None = None  # a Job that must succeed before the objects are applied
    code: int = 0
    causes: tuple = ()  # any of these will do
    red_after: float = 0  # a failure is due no sooner after the first object is applied
    red_within: float = 0  # and no later after the last one is
    status: int = 200  # of the new version's answers
    warm_up: float = 0  # a new pod answers 503 for this long
    body: str = "v2"
    is_asked: bool = False  # the verdict rests on an HTTP check
    is_wired: bool = False  # it rests on the Service or the Ingress
    fails_the_deploy: bool = False  # the deploy tool gives up, so the old version stays live
    is_rolled_back: bool = False

    def add(self, obj):
        self.objects[f"{obj['kind']}/{obj['metadata']['name']}".lower()] = obj

    def fails(self, *causes, after=0, within=10):
        self.code, self.causes, self.red_after, self.red_within = 1, causes, after, within

    def times_out(self, *causes):
        self.code, self.causes, self.red_within = 3, causes, inf


class Draft:
    """Makes a good release, which a story then alters."""

    def __init__(self, random, cluster):
        self.random, self.cluster, self.release = random, cluster, Release()
        self.replicas, self.probe = random.choice([1, 1, 2]), random.random() < 0.8
        self.web(self.healthy())
        if random.random() < 0.5:
            self.wire()
        if random.random() < 0.2:
            self.release.add(manifests.stateful_set("db", play=self.healthy(), **_OF_HELM))
        if random.random() < 0.2:
            self.job(completes(after=random.randint(1, 40)))
        if random.random() < 0.2:
            self.hook(completes(after=random.randint(1, 20)))

    def healthy(self):
        after, ready_after = self.random.randint(0, 10), self.random.choice([0, 0, 3, 12])
        return starts(after=after, ready_after=ready_after, log=STARTED)

    def web(self, play, image=V2):
        ports = [{"name": "http", "containerPort": 8080}]
        app = manifests.container(image=image, probe=self.probe, ports=ports)
        web = manifests.deployment("web", self.replicas, play=play, containers=[app], **_OF_HELM)
        self.release.add(web)
        return web

    def wire(self, app="web", target="http", backend="web"):
        ports = [{"port": 8080, "targetPort": target}]
        self.release.add(wiring.service(selector={"app": app}, ports=ports, **_OF_HELM))
        route = wiring.ingress(backend, annotations=_OF_HELM["metadata"]["annotations"])
        self.release.add(route | {"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}})

    def job(self, play):
        self.release.add(manifests.job("seed", play=play, **_OF_HELM))

    def hook(self, play):
        self.release.hook = manifests.job("migrate", play=play, **_HOOK)


@script
def recovers(pods, pod, after, clock, log=None):
    """Each attempt fails until `after` seconds: a run that prints `log`, or else a pull."""
    back_at = clock() + after

    def is_back():
        return clock() >= back_at

    timed_out = "dial tcp: i/o timeout"
    failing, how = (crashes, {"log": log}) if log else (cannot_pull, {"error": timed_out})
    yield from failing.__wrapped__(pods, pod, until=is_back, **how)
    pods.log(pod, STARTED)


def rolls_out(draft):
    pass


def starts_slowly(draft):
    draft.web(starts(after=70, log=STARTED))


def dies_once(draft):
    draft.web(recovers(after=1, clock=draft.cluster.time, log=PANIC))


def database_is_back_late(draft):
    refused = "dial tcp 10.0.0.9:5432: connect: connection refused"
    draft.web(recovers(after=50, clock=draft.cluster.time, log=refused))


def registry_is_back_late(draft):
    draft.web(recovers(after=25, clock=draft.cluster.time))


def warms_up(draft):
    draft.release.is_asked, draft.release.warm_up = True, draft.random.randint(5, 40)


def crash_loops(draft):
    draft.web(crashes(log=PANIC))
    draft.release.fails("crash-loop", after=10, within=90)


def lacks_a_module(draft):
    draft.web(crashes(log="ModuleNotFoundError: No module named 'shop'"))
    draft.release.fails("crash-loop", after=2)


def dies_when_ready(draft):
    draft.web(crashes(after=3, ready=True, log=(STARTED, PANIC)))
    draft.release.fails("crash-loop", after=10, within=90)


def lacks_its_image(draft):
    draft.web(cannot_pull())
    draft.release.fails("image-not-found", after=10, within=80)


def job_fails(draft):
    draft.job(crashes(after=8, log=PANIC))
    draft.release.fails("job-failed", after=8)


def hook_fails(draft):
    draft.hook(crashes(after=5, log=PANIC))
    draft.release.fails_the_deploy = True
    draft.release.fails("job-failed")


def is_rolled_back(draft):
    draft.web(crashes(log=PANIC))
    draft.release.fails_the_deploy = draft.release.is_rolled_back = True
    draft.release.fails("crash-loop", "rolled-back", "release-failed", "command-failed")


def never_gets_ready(draft):
    draft.probe = True
    draft.web(starts(ready_after=None))
    draft.release.times_out("not-ready", "readiness-probe")


def selector_has_a_typo(draft):
    draft.wire(app="wbe")
    draft.release.is_wired = True
    draft.release.fails("selects-no-pod", within=70)


def target_port_has_a_typo(draft):
    draft.wire(target="htpp")
    draft.release.is_wired = True
    draft.release.fails("target-port-not-found", within=70)


def backend_is_missing(draft):
    draft.wire(backend="wep")
    draft.release.is_wired = True
    draft.release.fails("backend-not-found", after=59, within=130)


def answers_404(draft):
    draft.release.is_asked, draft.release.status = True, 404
    draft.release.fails("http-status", after=59, within=130)


def serves_the_old_version(draft):
    draft.release.is_asked, draft.release.body = True, "v1"
    draft.release.times_out("http-content")


GOOD = (rolls_out, starts_slowly, dies_once, database_is_back_late, registry_is_back_late, warms_up)
BAD = (
    crash_loops,
    lacks_a_module,
    dies_when_ready,
    lacks_its_image,
    job_fails,
    hook_fails,
    is_rolled_back,
    never_gets_ready,
    selector_has_a_typo,
    target_port_has_a_typo,
    backend_is_missing,
    answers_404,
    serves_the_old_version,
)
