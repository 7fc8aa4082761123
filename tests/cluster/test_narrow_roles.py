"""A narrow role gets the best verdict that it allows, and is told what would allow more."""

import time

import pytest
import yaml

from tests.support import manifests
from tests.support.api import eventually
from tests.support.cluster import RBAC, unique
from tests.support.deploys import WAITING
from tests.support.manifests import allow, conditions, config_map, custom, deployment

pytestmark = pytest.mark.full

READ = "get list watch"
DEPLOYMENTS, REPLICA_SETS = allow(READ, "deployments", "apps"), allow(READ, "replicasets", "apps")
PODS, EVENTS, LOGS = allow(READ, "pods"), allow(READ, "events"), allow("get", "pods/log")
EVERYTHING = {
    "deployments": DEPLOYMENTS,
    "replicasets": REPLICA_SETS,
    "pods": PODS,
    "events": EVENTS,
    "pods/log": LOGS,
}
LAST_WORDS = "KeyError: 'DATABASE_URL'"


@pytest.fixture
def mode():
    return ("--poll-interval=200ms",)


@pytest.fixture
def account():
    return unique("ci")


@pytest.fixture
def role(cluster, namespace, account):
    """A kubeconfig with just the given rules."""
    return lambda *rules, **options: cluster.kubeconfig_for(
        namespace, rules, name=account, **options
    )


@pytest.fixture
def grant_what_was_printed(cluster, namespace, account):
    """Applies the roles in a run's report as they stand, and binds them to the account."""
    made = []

    def grant(run, kubeconfig):
        printed = [
            "\n".join(detail["quoted"])
            for wait in run.report["waits"]
            for diagnosis in wait["diagnoses"]
            for detail in diagnosis["details"]
            if detail["label"] == "denied"
        ]
        assert printed, "no role was printed"
        for text in printed:
            cluster.kubectl("apply", "-f", "-", input=text)
        for each in map(yaml.safe_load, printed):
            reference = {"apiGroup": RBAC, "kind": each["kind"], "name": each["metadata"]["name"]}
            binding = manifests.resource(
                f"{RBAC}/v1",
                f"{each['kind']}Binding",
                unique("printed"),
                roleRef=reference,
                subjects=[{"kind": "ServiceAccount", "name": account, "namespace": namespace}],
            )
            made.append(cluster.create(binding, each["metadata"].get("namespace")))
        # The authorizer reads from a cache, which has the earlier ones once it has the last.
        rule, place = each["rules"][0], each["metadata"].get("namespace")
        resource = f"{rule['resources'][0]}.{rule['apiGroups'][0]}".rstrip(".")
        ask = ("auth", "can-i", "get", resource, f"--namespace={place}" if place else "-A")
        eventually(lambda: not cluster.kubectl(*ask, kubeconfig=kubeconfig, check=False).returncode)

    yield grant
    for binding in made:
        cluster.delete(binding)


@pytest.fixture
def web(cluster, namespace, pods):
    """The one pod of deployment/web, which has not started."""
    cluster.create(deployment("web"), namespace)
    return pods.matching("app=web")[0]


def all_but(resource):
    return [rule for name, rule in EVERYTHING.items() if name != resource]


def causes(run):
    return [wait["cause"] for wait in run.report["waits"]]


def denials(run):
    """The lines of the log that name something denied."""
    return "\n".join(line for line in run.log.splitlines() if "may not" in line)


def crash_four_times(run, pods, pod):
    pods.crash(pod, LAST_WORDS, age=40)  # the deaths must span 30 s
    run.wait_for("failure 1")
    for _ in range(3):
        pods.crash(pod, LAST_WORDS)


class TestVerbs:
    @pytest.mark.parametrize(
        "rule",
        [
            allow("get", "configmaps"),
            allow("get", "configmaps", names=["settings"]),
            allow("get list", "configmaps"),
        ],
        ids=["get", "get by name", "no watch"],
    )
    def test_what_may_not_be_watched_is_polled(self, ciwait, role, cluster, namespace, rule):
        run = ciwait.start("configmap/settings", kubeconfig=role(rule))
        run.wait_for(r"may not .*watch configmaps.*Role")
        cluster.create(config_map("settings"), namespace)
        assert len(denials(run.finish(0)).splitlines()) == 1

    def test_get_alone_sees_a_deletion(self, ciwait, role, cluster, namespace):
        settings = cluster.create(config_map("settings"), namespace)
        kubeconfig = role(allow("get", "configmaps"))
        run = ciwait.start("configmap/settings", "--state=deleted", kubeconfig=kubeconfig)
        run.wait_for(WAITING)
        run.keeps_waiting(0.5)
        cluster.delete(settings)
        run.finish(0)

    def test_a_role_that_is_cut_down_to_get_is_still_enough(
        self, ciwait, cluster, namespace, relay, monkeypatch
    ):
        monkeypatch.setattr("ciwait.kube.watch.reader._REFUSAL_PATIENCE", 0)
        kubeconfig = cluster.write_kubeconfig(namespace=namespace, via=relay)
        run = ciwait.start("configmap/settings", "--mode=poll", kubeconfig=kubeconfig)
        run.wait_for(WAITING)
        relay.answer(403, when=lambda request: request.path.endswith("/configmaps"))
        run.wait_for("may not list")
        cluster.create(config_map("settings"), namespace)
        run.finish(0)

    def test_get_alone_sees_a_job_fail(self, ciwait, role, cluster, namespace, pods):
        cluster.create(manifests.job("migrate"), namespace)
        run = ciwait.start("job/migrate", kubeconfig=role(allow("get", "jobs", "batch")))
        run.wait_for(WAITING)
        pods.crash(pods.matching("app=migrate")[0])
        assert causes(run.finish(1)) == ["job-failed"]
        assert "pods" in denials(run)

    def test_get_alone_sees_a_named_pod_s_crash_loop(self, ciwait, role, pods):
        pod = pods.create("web")
        run = ciwait.start("pod/web", kubeconfig=role(allow("get", "pods pods/log")))
        run.wait_for(WAITING)
        crash_four_times(run, pods, pod)
        assert causes(run.finish(1)) == ["crash-loop"]
        assert LAST_WORDS in run.junit

    def test_get_alone_judges_a_custom_resource(self, ciwait, role, cluster, namespace):
        widgets = cluster.install_crd(manifests.crd())
        widget = cluster.create(custom(widgets, "one", status=conditions(Ready=False)), namespace)
        kubeconfig = role(allow("get", "widgets", widgets["spec"]["group"]))
        run = ciwait.start(f"{widgets['metadata']['name']}/one", kubeconfig=kubeconfig)
        run.wait_for(WAITING)
        cluster.patch_status(widget, conditions(Ready=True))
        run.finish(0)

    def test_asking_for_a_watch_that_is_denied_is_an_error(self, ciwait, role):
        kubeconfig = role(allow("get list", "configmaps"))
        run = ciwait("configmap/settings", "--mode=watch", kubeconfig=kubeconfig).finish(4)
        assert causes(run) == ["forbidden"]

    def test_one_throttled_request_does_not_turn_a_denial_into_an_outage(
        self, ciwait, role, relay, cluster, namespace
    ):
        cluster.create(config_map("settings"), namespace)
        relay.answer(429, times=1)
        kubeconfig = role(allow("get", "configmaps"), via=relay)
        ciwait("configmap/settings", "--timeout=3s", kubeconfig=kubeconfig).finish(0)

    def test_a_denial_after_a_hiccup_is_not_blamed_on_the_connection(
        self, ciwait, role, relay, web
    ):
        relay.answer(429, times=1)
        run = ciwait("deployment/web", "--timeout=2s", kubeconfig=role(DEPLOYMENTS, via=relay))
        assert run.code == 3
        assert "pods" in denials(run)


class TestNamedObjects:
    @pytest.mark.parametrize("verbs", ["get", READ])
    def test_many_named_waits_need_only_their_own_objects(
        self, ciwait, role, cluster, namespace, verbs
    ):
        *first, last = names = [f"c{number}" for number in range(8)]
        for name in first:
            cluster.create(config_map(name), namespace)
        kubeconfig = role(allow(verbs, "configmaps", names=names))
        run = ciwait.start(*(f"configmap/{name}" for name in names), kubeconfig=kubeconfig)
        run.wait_for(rf"{WAITING}.*{last}")
        cluster.create(config_map(last), namespace)
        assert list(run.finish(0).outcomes.values()) == ["passed"] * 8
        assert len(denials(run).splitlines()) == (verbs == "get")

    def test_only_the_object_that_is_denied_is_an_error(self, ciwait, role, cluster, namespace):
        names = [f"c{number}" for number in range(7)]
        for name in names:
            cluster.create(config_map(name), namespace)
        kubeconfig = role(allow("get", "configmaps", names=names[:-1]))
        run = ciwait(*(f"cm/{name}" for name in names), "--keep-going", kubeconfig=kubeconfig)
        assert list(run.finish(4).outcomes.values()) == ["passed"] * 6 + ["error"]

    def test_many_namespaces_need_no_cluster_wide_read(self, ciwait, cluster, namespace, account):
        kubeconfig = cluster.kubeconfig_for(
            namespace, cluster_rules=[allow("get", "configmaps")], name=account
        )
        places = [cluster.create_namespace() for _ in range(10)]
        for place in places:
            cluster.create(config_map("settings"), place)
        waits = [{"resource": "configmap/settings", "namespace": place} for place in places]
        assert len(ciwait(waits=waits, kubeconfig=kubeconfig).finish(0).outcomes) == 10


class TestEvidence:
    def test_without_pods_a_rollout_must_hold_for_a_while(self, ciwait, role, pods, web):
        run = ciwait.start("deployment/web", kubeconfig=role(allow("get", "deployments", "apps")))
        run.wait_for(WAITING)
        pods.settle(web)
        run.keeps_waiting(3)
        assert "pods" in denials(run.finish(0))
        assert "pods" in run.summary

    @pytest.mark.parametrize("denied", ["replicasets", "events", "pods/log"])
    def test_a_crash_loop_is_found_with_pods_alone(self, ciwait, role, pods, web, denied):
        run = ciwait.start("deployment/web", kubeconfig=role(*all_but(denied)))
        run.wait_for("starting")  # saying so takes its events, unlike a pod with no node yet
        crash_four_times(run, pods, web)
        assert causes(run.finish(1, timeout=20)) == ["crash-loop"]
        assert denied in denials(run)
        assert (LAST_WORDS in run.junit) == (denied != "pods/log")

    def test_a_missing_image_is_found_without_events(self, ciwait, role, pods, web):
        kubeconfig = role(*all_but("events"))
        run = ciwait.start("deployment/web", "--grace=1s", kubeconfig=kubeconfig)
        run.wait_for(WAITING)
        pods.fail_pull(web)
        run.wait_for("not found")

        def tries_again():
            for reason in ("ImagePullBackOff", "ErrImagePull"):
                pods.hold(web, reason, "not found")
                time.sleep(0.3)
            return run.code is not None

        eventually(tries_again, "the verdict")
        assert causes(run.finish(1)) == ["image-not-found"]

    def test_denied_logs_do_not_hold_up_a_good_deploy(self, ciwait, role, pods, web):
        pods.start(web)
        run = ciwait.start("deployment/web", "--logs=follow", kubeconfig=role(*all_but("pods/log")))
        run.wait_for("may not read pods/log")
        pods.ready(web)
        run.finish(0)

    def test_a_namespace_s_role_is_all_that_a_deploy_needs(self, ciwait, role, pods, web):
        run = ciwait.start("deployment/web", kubeconfig=role(*EVERYTHING.values()))
        run.wait_for(WAITING)
        crash_four_times(run, pods, web)
        assert not denials(run.finish(1))


class TestPrintedRole:
    @pytest.mark.parametrize(
        "wait",
        [
            ["configmaps", "-l", "app=web"],
            ["configmaps", "-l", "app=old", "--state=deleted"],
            ["configmap/settings", "configmap/other", "serviceaccount/default", "--keep-going"],
            ["--all"],
        ],
        ids=["selector", "deletion", "two kinds", "all"],
    )
    def test_it_allows_a_wait_that_was_refused(
        self, ciwait, role, grant_what_was_printed, cluster, namespace, wait
    ):
        for name in ("settings", "other"):
            cluster.create(config_map(name, labels={"app": "web"}), namespace)
        cluster.create(deployment("idle", 0), namespace)
        kubeconfig = role()
        refused = ciwait(*wait, kubeconfig=kubeconfig).finish(4)
        assert set(causes(refused)) == {"forbidden"}
        grant_what_was_printed(refused, kubeconfig)
        ciwait(*wait, kubeconfig=kubeconfig).finish(0)

    def test_it_is_a_cluster_role_for_what_no_namespace_holds(
        self, ciwait, role, grant_what_was_printed, namespace
    ):
        kubeconfig = role(*EVERYTHING.values())
        refused = ciwait(f"namespace/{namespace}", kubeconfig=kubeconfig).finish(4)
        grant_what_was_printed(refused, kubeconfig)
        ciwait(f"namespace/{namespace}", kubeconfig=kubeconfig).finish(0)

    def test_it_allows_the_whole_diagnosis_in_one_go(
        self, ciwait, role, grant_what_was_printed, pods, web
    ):
        pods.crash(web, LAST_WORDS)
        kubeconfig = role(DEPLOYMENTS)
        blind = ciwait("deployment/web", "--timeout=0", kubeconfig=kubeconfig).finish(3)
        grant_what_was_printed(blind, kubeconfig)
        run = ciwait("deployment/web", "--timeout=0", kubeconfig=kubeconfig).finish(3)
        assert not denials(run)
        assert LAST_WORDS in run.junit
