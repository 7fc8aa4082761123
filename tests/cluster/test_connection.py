"""Outages, throttling and dead connections: the right verdict or a clear error, never a guess."""

import itertools
import json
import socket
import sys
import threading
import time
from types import SimpleNamespace

import pytest

from tests.support import manifests
from tests.support.api import eventually
from tests.support.cluster import unique
from tests.support.manifests import allow, conditions, config_map, custom, deployment
from tests.support.runner import Runner
from tests.support.servers.control_plane import ControlPlane
from tests.support.servers.relay import Relay

pytestmark = pytest.mark.full

WAITING, PASSED = r"  waiting  ", r"  passed  "
LOST, BACK = r"lost contact", r"is back"
POLL = ("--mode=poll", "--poll-interval=200ms")
in_both_modes = pytest.mark.parametrize("mode", [("--mode=watch",), POLL], ids=["watch", "poll"])


class MeddlingRelay(Relay):
    """Calls `meddle(request)` first, which may change the request's headers or hold it up."""

    def __init__(self, cluster):
        super().__init__(cluster)
        self.meddle = lambda request: None
        self.closed = threading.Event()

    def __exit__(self, *_):
        self.closed.set()
        super().__exit__()

    def is_repeat(self, request):
        return any(other.path == request.path for other in self.requests if other is not request)

    def change_behind_silent_watches(self, change):
        """Watches say nothing, and `change()` happens just before the next fresh read."""
        changes = [change]

        def meddle(request):
            if request.is_watch:
                self.closed.wait()
            elif self.is_repeat(request) and changes:
                changes.pop()()

        self.meddle = meddle

    def _admit(self, request):
        self.meddle(request)
        return super()._admit(request)


@pytest.fixture
def relay(cluster):
    with MeddlingRelay(cluster) as started:
        yield started


@pytest.fixture
def ciwait(cluster, namespace, relay, mode, tmp_path):
    runner = Runner(tmp_path, cluster.write_kubeconfig(namespace=namespace, via=relay), mode)
    yield runner
    runner.close()


@pytest.fixture
def web(cluster, namespace, pods):
    """The one pod of deployment/web, which has not started."""
    cluster.create(deployment("web"), namespace)
    return pods.matching("app=web")[0]


def causes(run):
    return [wait["cause"] for wait in run.report["waits"]]


def about(resource):
    return lambda request: request.path.endswith(f"/{resource}")


def until_available(cluster, namespace, name, count):
    path = f"/apis/apps/v1/namespaces/{namespace}/deployments/{name}"
    eventually(lambda: cluster.get(path)["status"].get("availableReplicas", 0) == count, name)


def crash_four_times(run, pods, pod):
    pods.crash(pod, "KeyError: 'DATABASE_URL'", age=70)  # with no log to be had, they span 60 s
    run.wait_for("failure 1")
    for _ in range(3):
        pods.crash(pod, "KeyError: 'DATABASE_URL'")


def without_aggregated_discovery(request):
    if "apidiscovery" in request.headers.get("Accept", ""):
        request.headers["Accept"] = "application/json"


class TestOutages:
    @in_both_modes
    @pytest.mark.parametrize("status", [None, 429, 500], ids=["refused", "429", "500"])
    def test_an_outage_is_ridden_out_and_said_once(self, ciwait, relay, pods, web, status):
        run = ciwait.start("deployment/web")
        run.wait_for(WAITING)
        if status:
            relay.answer(status)
            relay.drop()
        else:
            relay.refuse()
        run.wait_for(LOST)
        pods.settle(web)
        run.keeps_waiting()
        relay.heal()
        run.finish(0)
        assert (run.log.count(LOST), run.log.count(BACK)) == (1, 1)

    def test_a_cluster_that_is_down_at_first_is_waited_for(self, ciwait, relay, pods, web):
        pods.settle(web)
        relay.refuse()
        run = ciwait.start("deployment/web")
        run.wait_for("cannot reach")
        relay.heal()
        run.finish(0)

    def test_the_connect_timeout_is_for_the_first_contact_only(
        self, ciwait, relay, cluster, namespace
    ):
        relay.answer(503, when=relay.is_repeat)
        run = ciwait.start("configmap/settings", "--connect-timeout=3s")
        run.wait_for(LOST)
        run.keeps_waiting(3.5)
        cluster.create(config_map("settings"), namespace)
        relay.heal()
        run.finish(0)

    def test_retries_back_off(self, ciwait, relay):
        relay.answer(500)
        run = ciwait("configmap/settings", "--connect-timeout=3s").finish(4)
        gaps = [after.at - before.at for before, after in itertools.pairwise(relay.requests)]
        assert 1 <= len(gaps) <= 15
        assert max(gaps) > 0.2
        assert causes(run) == ["cluster-unreachable"]

    @in_both_modes
    def test_retry_after_is_honoured(self, ciwait, relay, cluster, namespace):
        run = ciwait.start("configmap/settings")
        run.wait_for(WAITING)
        relay.answer(429, retry_after=2, times=1)
        relay.drop()
        throttled = relay.wait_for(lambda request: request.status == 429)
        cluster.create(config_map("settings"), namespace)
        run.finish(0)
        assert min(r.at for r in relay.requests if r.at > throttled.at) >= throttled.at + 2

    def test_retry_after_is_honoured_by_a_watch_that_keeps_being_throttled(
        self, cluster, namespace, relay, ciwait
    ):
        relay.answer(429, retry_after=1, times=4, when=lambda request: request.is_watch)
        run = ciwait.start("configmap/settings")
        relay.wait_for_watch("configmaps")
        cluster.create(config_map("settings"), namespace)
        run.finish(0)
        pairs = itertools.pairwise(filter(about("configmaps"), relay.requests))
        gaps = [after.at - before.at for before, after in pairs if before.status == 429]
        assert len(gaps) == 4
        assert min(gaps) >= 1

    @pytest.mark.parametrize("retry_after", [-5, 10**15])
    def test_an_absurd_retry_after_neither_floods_nor_crashes(self, ciwait, relay, retry_after):
        relay.answer(429, retry_after=retry_after)
        run = ciwait("configmap/settings", "--connect-timeout=1s").finish(4)
        assert causes(run) == ["cluster-unreachable"]
        assert len(relay.requests) <= 10 * run.seconds + 1

    @in_both_modes
    def test_a_deadline_out_of_reach_exits_4_with_the_last_known_state(
        self, ciwait, relay, cluster, namespace
    ):
        cluster.create(config_map("release", data={"stage": "migrating"}), namespace)
        relay.answer(503, when=relay.is_repeat)
        run = ciwait("cm/release", "--jsonpath={.data.stage}=done", "--timeout=3s").finish(4)
        assert causes(run) == ["cluster-unreachable"]
        assert list(run.outcomes.values()) == ["error"]
        assert all("migrating" in text for text in (run.junit, run.summary))

    @pytest.mark.parametrize("goal", ["--state=deleted", "--optional"])
    def test_what_cannot_be_seen_is_not_taken_for_absent(self, ciwait, relay, goal):
        relay.answer(503)
        ciwait("configmap/settings", goal, "--connect-timeout=1s").finish(4)


class TestExpiry:
    def test_what_vanished_before_a_410_counts_as_deleted(self, ciwait, relay, cluster, namespace):
        settings = cluster.create(config_map("settings"), namespace)
        run = ciwait.start("configmap/settings", "--state=deleted")
        relay.wait_for_watch("configmaps")
        relay.freeze()
        cluster.delete(settings)
        relay.expire_watches()
        run.finish(0)
        assert LOST not in run.log

    def test_an_expired_continue_token_loses_no_object(
        self, ciwait, relay, cluster, namespace, monkeypatch
    ):
        monkeypatch.setattr("ciwait.kube.watch.client.PAGE", 2)
        for number in range(5):
            cluster.create(config_map(f"c{number}", labels={"set": "big"}), namespace)
        relay.expire_continue_tokens(times=1000)
        ciwait("configmaps", "-l", "set=big", "--count=5", "--timeout=0").finish(0)
        assert any(request.status == 410 for request in relay.requests)

    def test_a_410_for_a_whole_list_is_tried_again(self, ciwait, relay, cluster, namespace):
        cluster.create(config_map("settings"), namespace)
        relay.answer(410, times=3, when=about("configmaps"))
        ciwait("configmap/settings").finish(0)
        assert any(r.status == 410 and "limit" not in r.query for r in relay.requests)

    def test_watches_that_always_expire_do_not_flood(self, ciwait, relay, cluster, namespace):
        relay.answer(410, when=lambda request: request.is_watch)
        run = ciwait.start("configmap/settings")
        run.keeps_waiting(1.5)
        cluster.create(config_map("settings"), namespace)
        run.finish(0)
        assert len(relay.requests) <= 6 * run.seconds


class TestFrozenConnections:
    def test_a_freeze_is_noticed_within_35_seconds(self, ciwait, relay, pods, web):
        runs = [ciwait.start("deployment/web", *mode) for mode in ((), POLL)]
        for run in runs:
            run.wait_for(WAITING)
        for resource in ("deployments", "replicasets", "pods"):
            relay.wait_for_watch(resource)
        relay.freeze()
        pods.settle(web)
        frozen = time.monotonic()
        for run in runs:
            run.finish(0, timeout=frozen + 35 - time.monotonic())
            assert run.log.count(LOST) == run.log.count(BACK) <= 1

    def test_a_deadline_is_confirmed_by_a_fresh_read(self, ciwait, relay, cluster, namespace):
        relay.change_behind_silent_watches(lambda: cluster.create(config_map("late"), namespace))
        ciwait.start("configmap/late", "--timeout=2s").finish(0, timeout=18)

    def test_a_stability_period_is_confirmed_by_a_fresh_read(self, ciwait, relay, pods):
        pod = pods.settle(pods.create("web"))
        relay.change_behind_silent_watches(lambda: pods.crash(pod))
        ciwait("pod/web", "--stable-for=1s", "--timeout=3s").finish(3)


class TestPassedWaits:
    """deployment/web has passed, and configmap/settings is about to."""

    @pytest.fixture
    def run(self, ciwait, pods, web):
        pods.settle(web)
        started = ciwait.start("deployment/web", "configmap/settings")
        started.wait_for(PASSED)
        return started

    @in_both_modes
    def test_no_green_while_one_cannot_be_seen(self, run, relay, cluster, namespace):
        relay.answer(500, when=about("deployments"))
        relay.drop()
        relay.wait_for(lambda request: request.status == 500)
        run.wait_for(LOST)
        cluster.create(config_map("settings"), namespace)
        run.wait_for(PASSED)
        run.keeps_waiting()
        relay.heal()
        run.finish(0)

    def test_one_that_stays_unseen_exits_4(self, ciwait, relay, cluster, namespace, pods):
        pods.settle(pods.create("web"))
        cluster.create(config_map("settings"), namespace)
        lost = threading.Event()
        relay.meddle = lambda request: about("configmaps")(request) and lost.wait(60)
        relay.answer(500, when=lambda request: about("pods")(request) and relay.is_repeat(request))
        run = ciwait.start("pod/web", "configmap/settings", "--timeout=3s")
        run.wait_for(LOST)
        lost.set()
        assert run.finish(4).outcomes["Pod/web"] == "error"

    def test_one_that_broke_behind_a_frozen_watch_turns_back(
        self, run, relay, cluster, namespace, pods, web
    ):
        for resource in ("deployments", "pods", "configmaps"):
            relay.wait_for_watch(resource)
        for connection in relay._open():
            connection.frozen = "/configmaps" not in getattr(connection, "path", "")
        pods.crash(web)
        until_available(cluster, namespace, "web", 0)
        run.keeps_waiting(1.5)
        cluster.create(config_map("settings"), namespace)
        run.wait_for("turned back")
        pods.settle(web)
        run.finish(0)


class TestSkewedClock:
    @staticmethod
    def skewed(seconds):
        program = (
            f"import time; true = time.time; time.time = lambda: true() + {seconds}\n"
            "from ciwait.cli.process import run; run()"
        )
        return (sys.executable, "-c", program)

    @pytest.fixture
    def ciwait(self, cluster, namespace, tmp_path):
        runner = Runner(tmp_path, cluster.write_kubeconfig(namespace=namespace))
        yield runner
        runner.close()

    def test_a_fast_clock_does_not_cut_the_stability_period_short(self, ciwait, pods):
        pod = pods.create("web", probe=False)
        run = ciwait.start("pod/web", process=self.skewed(7200))
        run.wait_for(WAITING)
        began = time.monotonic()
        pods.ready(pod)
        run.finish(0)
        assert time.monotonic() - began >= 5

    def test_a_fast_clock_still_sees_crashes_as_new(self, ciwait, pods, web):
        run = ciwait.start("deployment/web", process=self.skewed(7200))
        run.wait_for(WAITING)
        crash_four_times(run, pods, web)
        assert causes(run.finish(1)) == ["crash-loop"]

    def test_a_slow_clock_passes_a_pod_that_has_long_been_up(self, ciwait, pods):
        pods.settle(pods.create("web", probe=False))
        assert WAITING not in ciwait("pod/web", process=self.skewed(-7200)).finish(0).log

    def test_a_slow_clock_does_not_take_old_crashes_for_new(self, ciwait, pods, web):
        for _ in range(5):
            pods.crash(web, age=600)
        run = ciwait.start("deployment/web", process=self.skewed(-7200))
        run.wait_for(WAITING)
        run.keeps_waiting()


class TestNotTheApi:
    def test_a_server_that_never_answers_is_given_up_on(self, ciwait, cluster):
        with socket.create_server(("127.0.0.1", 0)) as silent:
            address = f"https://127.0.0.1:{silent.getsockname()[1]}"
            via = SimpleNamespace(server=address, ca_file=cluster.ca_file)
            options = {"kubeconfig": cluster.write_kubeconfig(via=via)}
            first = ciwait.start("deployment/web", "--connect-timeout=1s", **options)
            second = ciwait.start("deployment/web", "--timeout=1s", **options)
            for run in (first, second):
                assert causes(run.finish(4, timeout=11)) == ["cluster-unreachable"]
                assert address in run.junit

    @pytest.mark.parametrize("page", ["<html>Sign in</html>", '{"status": "ok"}', "[]"])
    def test_a_200_that_is_not_the_api_proves_no_deletion(self, ciwait, relay, page):
        relay.answer(200, text=page)
        resources = ("configmap/settings", "widgets.example.com/one")
        runs = [ciwait.start(each, "--state=deleted", "--connect-timeout=1s") for each in resources]
        for run in runs:
            run.finish(4)

    @pytest.mark.parametrize(
        ("goal", "name", "status", "page"),
        [("deleted", "here", 404, "default backend - 404"), ("exists", "absent", 200, "{}")],
    )
    def test_a_gateway_s_own_answer_to_a_get_is_not_the_object_s(
        self, ciwait, relay, cluster, namespace, goal, name, status, page
    ):
        cluster.create(config_map("here"), namespace)
        role = cluster.kubeconfig_for(namespace, [allow("get", "configmaps")], via=relay)
        relay.answer(status, text=page, when=about(name))
        run = ciwait(f"configmap/{name}", f"--state={goal}", "--timeout=1s", kubeconfig=role)
        assert run.code == 4

    @pytest.mark.parametrize("status", [302, 400, 403, 404])
    def test_a_gateway_s_refusal_does_not_skip_a_manifest(self, ciwait, relay, status):
        relay.answer(status, text="<html><title>Sign in</title>")
        run = ciwait("-f", "-", "--connect-timeout=300ms", stdin=json.dumps(config_map("absent")))
        assert run.code == 4

    def test_a_200_that_is_not_a_watch_adds_no_object(self, ciwait, relay):
        relay.answer(200, text='{"message": "maintenance"}\n', when=lambda each: each.is_watch)
        run = ciwait.start("namespaces", "--field-selector=metadata.name=absent", "--for=create")
        run.wait_for(LOST, timeout=10)
        run.keeps_waiting(0.2)

    def test_a_listed_kind_that_is_never_served_does_not_outlast_the_deadline(
        self, ciwait, relay, cluster
    ):
        kind = cluster.install_crd(manifests.crd())["metadata"]["name"]
        relay.answer(404, text="no such route", when=about("widgets"))
        run = ciwait.start(f"{kind}/one", "--state=deleted", "--timeout=0").finish(4, timeout=15)
        assert "no such route" in run.junit

    @pytest.mark.parametrize("status", [302, 404])
    def test_a_gateway_s_brief_refusal_is_a_hiccup(self, ciwait, relay, pods, web, status):
        run = ciwait.start("deployment/web")
        run.wait_for(WAITING)
        relay.answer(status, text="default backend")
        relay.drop()
        relay.wait_for(lambda request: request.status == status)
        run.keeps_waiting(0.5)
        relay.heal()
        pods.settle(web)
        run.finish(0)

    def test_a_list_that_never_ends_does_not_outlast_the_deadline(self, ciwait, relay):
        relay.meddle = lambda _: time.sleep(0.1)
        relay.answer(200, text='{"kind": "List", "items": [], "metadata": {"continue": "same"}}')
        ciwait.start("configmap/settings", "--timeout=1s").finish(4, timeout=20)

    @pytest.mark.parametrize(
        ("status", "page"), [(502, "Bad Gateway"), (400, "Bad Request"), (200, "<html></html>")]
    )
    def test_a_gateway_that_cannot_carry_watches_is_polled(
        self, ciwait, relay, cluster, namespace, status, page
    ):
        relay.answer(status, text=page, when=lambda request: request.is_watch)
        run = ciwait.start("configmap/settings")
        relay.wait_for(lambda request: request.is_watch)
        cluster.create(config_map("settings"), namespace)
        run.finish(0, timeout=25)


class TestEvidence:
    @pytest.fixture(params=["500", "silent"])
    def spoil(self, request, relay):
        """Makes requests for one resource fail, or go unanswered."""

        def spoil(resource):
            if request.param == "500":
                relay.answer(500, when=about(resource))
            else:
                relay.meddle = lambda each: about(resource)(each) and relay.closed.wait()

        return spoil

    def test_a_good_deploy_passes_without_events(self, ciwait, spoil, pods, web):
        spoil("events")
        run = ciwait.start("deployment/web", "--events")
        run.wait_for(WAITING)
        pods.settle(web)
        run.finish(0)
        assert LOST not in run.log

    def test_a_crash_loop_fails_as_such_without_logs(self, ciwait, spoil, pods, web):
        spoil("log")
        run = ciwait.start("deployment/web", "--logs=follow")
        run.wait_for(WAITING)
        crash_four_times(run, pods, web)
        assert causes(run.finish(1, timeout=11)) == ["crash-loop"]
        assert LOST not in run.log

    def test_a_timeout_is_still_a_timeout_without_events(self, ciwait, relay, web):
        relay.answer(500, when=about("events"))
        ciwait("deployment/web", "--timeout=0").finish(3)


class TestDiscovery:
    @pytest.fixture
    def widget(self, cluster, namespace):
        """A ready object: its kind's short name and group."""
        short = unique("w").replace("-", "")
        widgets = cluster.install_crd(manifests.crd(short_names=[short]))
        cluster.create(custom(widgets, "one", status=conditions(Ready=True)), namespace)
        yield short, widgets["spec"]["group"]
        cluster.delete(widgets)

    def test_kinds_are_found_group_by_group_on_an_older_server(self, ciwait, relay, widget):
        short, group = widget
        relay.meddle = without_aggregated_discovery
        relay.answer(503, when=about("policy/v1"))
        ciwait(f"{short}/one").finish(0)
        relay.wait_for(about(f"{group}/v1"))

    def test_a_version_that_is_no_longer_served_proves_no_deletion(
        self, ciwait, cluster, namespace
    ):
        definition = manifests.crd()
        (first,) = definition["spec"]["versions"]
        cluster.install_crd(definition)
        one = cluster.create(custom(definition, "one"), namespace)
        run = ciwait.start("-f", "-", "--for=delete", stdin=json.dumps(one))
        run.wait_for(WAITING)
        versions = [first | {"served": False}, first | {"name": "v2", "storage": False}]
        cluster.patch(definition, {"spec": {"versions": versions}})
        run.wait_for("has no kind")
        run.keeps_waiting(0.2)

    def test_a_group_that_does_not_answer_is_not_taken_for_empty(self, ciwait, relay, widget):
        short, group = widget
        relay.meddle = without_aggregated_discovery
        relay.answer(503, when=about(f"{group}/v1"))
        runs = [
            ciwait.start(*wait, "--timeout=1s")
            for wait in (
                (f"widgets.{group}/one", "--state=deleted"),
                (f"widgets.{group}/one", "--optional"),
                (f"{short}/one", "--state=deleted"),
            )
        ]
        assert {run.finish().code for run in runs} <= {3, 4}

    def test_an_optional_kind_that_may_be_in_a_broken_group_is_skipped_with_a_warning(
        self, ciwait, relay, widget
    ):
        short, group = widget
        relay.meddle = without_aggregated_discovery
        relay.answer(503, when=about(f"{group}/v1"))
        (wait,) = ciwait(f"{short}/one", "--optional").finish(0).report["waits"]
        assert wait["status"] == "skipped"
        assert group in " ".join(wait["warnings"])


@pytest.fixture(scope="class")
def plane():
    with ControlPlane(controllers=False) as started:
        yield started


@pytest.fixture(scope="class")
def widgets(plane):
    return plane.cluster.install_crd(manifests.crd())


class TestOwnServer:
    def test_a_killed_api_server_is_waited_for(self, plane, widgets, tmp_path):
        cluster, kind = plane.cluster, widgets["metadata"]["name"]
        new = cluster.create(custom(widgets, "new", status=conditions(Ready=False)), "default")
        old = cluster.create(custom(widgets, "old"), "default")
        ciwait = Runner(tmp_path, cluster.kubeconfig)
        deletion = [f"{kind}/old", "--state=deleted"]
        runs = [
            ciwait.start(*wait, *mode)
            for wait in ([f"{kind}/new", "configmap/settings", "--creation-timeout=5m"], deletion)
            for mode in (["--mode=watch"], POLL)
        ]
        for run in runs:
            run.wait_for(WAITING)
        plane.kill_apiserver()
        # Several, so that one meets the server while it still lists only some of its kinds.
        late = [ciwait.start(*deletion, "--connect-timeout=5m") for _ in range(6)]
        runs[0].keeps_waiting(16)
        plane.start_apiserver()
        for run in runs:
            run.wait_for(BACK)
        for run in late:
            run.wait_for(WAITING)
        runs[0].keeps_waiting()
        assert [run.log for run in runs + late if run.code is not None] == []
        cluster.create(config_map("settings"), "default")
        cluster.patch_status(new, conditions(Ready=True))
        cluster.delete(old)
        for run in runs + late:
            run.finish(0)
        assert {(run.log.count(LOST), run.log.count(BACK)) for run in runs} == {(1, 1)}

    def test_a_broken_aggregated_api_matters_only_to_its_own_kinds(self, plane, widgets, tmp_path):
        cluster, group = plane.cluster, "metrics.example.com"
        cluster.create(custom(widgets, "one", status=conditions(Ready=True)), "default")
        spec = {"group": group, "version": "v1", "insecureSkipTLSVerify": True}
        spec |= {"groupPriorityMinimum": 100, "versionPriority": 100}
        spec["service"] = {"namespace": "default", "name": "absent"}
        kind = ("apiregistration.k8s.io/v1", "APIService")
        cluster.create(manifests.resource(*kind, f"v1.{group}", spec=spec))
        eventually(lambda: any(each["name"] == group for each in cluster.get("/apis")["groups"]))
        with MeddlingRelay(cluster) as relay:
            ciwait = Runner(tmp_path, cluster.write_kubeconfig(via=relay))
            for meddle in (without_aggregated_discovery, relay.meddle):
                relay.meddle = meddle
                assert "warning" not in ciwait("widget/one").finish(0).log
                unknown = ciwait(f"gauges.{group}/one", "--state=deleted", "--timeout=0")
                assert unknown.code in (3, 4)
                assert group in unknown.junit
