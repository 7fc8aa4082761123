"""Gates one seed's release in one of the ways that users do, and checks the outcome."""

from math import inf
from random import Random

from tests.support.deploys import documents
from tests.support.simulation.releases import BAD, GOOD, STARTED, Draft
from tests.support.simulation.runs import InlineRunner
from tests.support.simulation.shop import REVISION, Shop
from tests.support.simulation.weather import Weather
from tests.support.virtual.cluster import VirtualCluster
from tests.support.virtual.commands import deploying

URL = "https://shop.example.com/version"
GATES = ("names", "manifests", "all", "release", "run", "run manifests", "run release")
_TIMEOUT, _SHORT_TIMEOUT = 600, 200  # the second is for releases that never end by themselves
_LAG = 15  # a poll, a fresh read and a diagnosis
_RELEASE_CHECKS, _NEXT_BOOKMARK = 30, 60
_SLOW_READS = 5  # that may follow one another


class Trial:
    """A seed fixes everything, so a failure repeats."""

    def __init__(self, seed, folder):
        self.seed, self._folder = seed, folder
        self._random = random = Random(seed)
        self._cluster = cluster = VirtualCluster()
        self.story, draft = random.choice(GOOD * 2 + BAD), Draft(random, cluster)
        self.story(draft)
        self.release = release = draft.release
        self.gate = random.choice([gate for gate in GATES if _can_tell(gate, release)])
        self.mode = random.choice(["watch", "watch", "poll"])
        self.asks = self.gate != "run" and (release.is_asked or random.random() < 0.3)
        olds = ["healthy"] if release.is_rolled_back else ["absent", "healthy", "crashing"]
        self.before = random.choice(olds)
        self.shop, self.weather = Shop(draft, self.before), Weather(Random(f"{seed}"), cluster)
        self.timeout = _SHORT_TIMEOUT if release.code == 3 else _TIMEOUT
        self._asks_each_pod = False
        self.run, self._began_at, self._works_at = None, 0, inf

    def __str__(self):
        faults = ", ".join(
            f"{fault} {began - self._began_at:.1f}-{ended - self._began_at:.1f}"
            for fault, began, ended in self.weather.injected
        )
        return (
            f"seed {self.seed}: {self.story.__name__}, old version {self.before}, "
            f"gated by {self.gate} in {self.mode} mode; faults: {faults or 'none'}\n"
            f"{self.run.log if self.run else ''}"
        )

    def carry_out(self):
        options = f"--mode={self.mode}", f"--timeout={self.timeout}s", "--connect-timeout=3m"
        self.run = self._start(InlineRunner(self._folder, self._cluster, options))
        self._began_at = self.shop.now
        self._cluster.timeline.play(self.weather.steps())
        self._cluster.timeline.play(self._note_when_it_works())
        self.run.go_to_the_end(within=self.timeout + 60)
        self._check_verdict()
        self._check_reports()

    def _start(self, runner):
        shop, timeline = self.shop, self._cluster.timeline
        gap, command = self._random.choice([0, 1, 15]), ()
        if self.gate.startswith("run"):
            command = deploying(lambda: shop.steps(gap))
        elif self.gate == "release":
            shop.announce()
            timeline.play(shop.steps(gap))
        else:
            timeline.play(shop.steps(0))
            timeline.advance(_TIMEOUT, until=lambda: shop.applied_at < inf)
        arguments, waits = [], self._questions() if self.asks else []
        match self.gate.removeprefix("run "):
            case "names":
                arguments += self.release.objects
            case "manifests":
                arguments += ["-f", "-"]
            case "all":
                arguments.append("--all")
            case "release":
                waits.append({"release": "shop", "revision": REVISION})
        manifests = documents(*self.release.objects.values())
        return runner.start(*arguments, waits=waits or None, stdin=manifests, command=command)

    def _questions(self):
        release, targets = self.release, ["deployment/web"]
        if "service/web" in release.objects:
            targets.append("service/web")
        if release.status == 200:  # a URL's wrong status waits for the timeout
            targets.append(URL)
        target = self._random.choice(targets)
        # With no content to go by, an old pod's answer looks right.
        wait = {"resource": target, "http": {"contains": "v2"} if release.body != "v2" else "/"}
        if target == "deployment/web" and self._random.random() < 0.5:
            wait["log-line"] = STARTED
        # Behind a Service or a URL, one pod's answer stands for the rest.
        is_alone = release.objects["deployment/web"]["spec"]["replicas"] == 1
        self._asks_each_pod = is_alone or target == "deployment/web"
        return [wait]

    def _note_when_it_works(self):
        while self.release.code == 0 and not self.shop.works(is_asked=self.asks):
            yield 1
        self._works_at = self.shop.now

    def _check_verdict(self):
        run, release, shop, weather = self.run, self.release, self.shop, self.weather
        causes = {each.cause for wait in run.result.waits for each in wait.diagnoses}
        if run.code == 4 and weather.has_expired:
            assert "credentials" in causes, f"exit 4 because of {causes}"
            return
        assert run.code == release.code, f"exit {run.code}, not {release.code}"
        if release.code == 0:
            assert shop.works(is_asked=self._asks_each_pod), "it passed before the release worked"
            due = self._works_at + (0 if self.gate in GATES[:3] else _RELEASE_CHECKS)
        else:
            blamed = set(release.causes)
            if release.fails_the_deploy and weather.hinders_reads(shop.applied_at, shop.now):
                blamed |= {"command-failed", "release-failed"}
            assert causes & blamed, f"blamed on {sorted(map(str, causes))}, not {release.causes}"
            due = min(shop.applied_at + release.red_within, self._began_at + self.timeout)
            earliest = due if release.code == 3 else shop.began_at + release.red_after
            assert shop.now >= earliest, f"red {earliest - shop.now:.0f}s early"
        latest = max(due, weather.calm_at) + _LAG + _SLOW_READS * weather.slowest
        latest += _NEXT_BOOKMARK if weather.has_expired else 0
        assert shop.now <= latest, f"the verdict is {shop.now - due:.0f}s late"

    def _check_reports(self):
        run = self.run
        report, outcomes = run.report, set(run.outcomes.values())
        assert report["exit_code"] == run.code, "wrong JSON"
        assert len(run.outcomes) == len(report["waits"]) > 0, "JUnit lacks a wait"
        assert bool(outcomes & {"failure", "error"}) == bool(run.code), f"JUnit has {outcomes}"
        for cause in filter(None, (wait["cause"] for wait in report["waits"])):
            assert cause in run.summary, f"the summary lacks {cause}"


def _can_tell(gate, release):
    """Whether this way of gating sees what the release's verdict rests on."""
    if release.fails_the_deploy:
        return gate in ("release", "run", "run release")
    return not (release.is_wired and gate == "all") and not (release.is_asked and gate == "run")
