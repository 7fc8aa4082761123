"""Which objects a wait matches and when its conditions hold, whether ciwait watches or polls."""

import json

import pytest

from tests.support import manifests
from tests.support.api import eventually
from tests.support.cluster import unique
from tests.support.deploys import WAITING, failure, settled
from tests.support.manifests import allow, conditions, config_map, custom
from tests.support.pods import Pods

pytestmark = pytest.mark.full


@pytest.fixture(params=["watch", "poll"])
def mode(request):
    return (f"--mode={request.param}", "--poll-interval=200ms")


@pytest.fixture(scope="module")
def widgets(cluster):
    return cluster.install_crd(manifests.crd())


@pytest.fixture
def widget(cluster, namespace, widgets):
    """An object with no status, and the `resource` that names it."""
    created = cluster.create(custom(widgets, "one", spec={"size": 1}), namespace)
    return created, f"{widgets['metadata']['name']}/one"


class TestAppearing:
    def test_a_misspelt_kind_suggests_the_right_one(self, ciwait):
        run = ciwait("deploymnet/web", "--creation-timeout=1s").finish(3)
        assert "deployment" in failure(run).lower()

    def test_a_namespace_that_does_not_exist_is_called_out(self, ciwait, namespace):
        wrong = namespace.replace("test", "tset")
        run = ciwait("pods", "-l", "app=web", "-n", wrong, "--creation-timeout=1s").finish(3)
        assert any(
            wrong in line and ("not exist" in line or "no namespace" in line.lower())
            for line in failure(run).splitlines()
        )

    def test_a_kind_and_then_its_object_may_be_installed_during_the_wait(
        self, ciwait, cluster, namespace
    ):
        definition = manifests.crd("Gadget")
        run = ciwait.start(f"{definition['metadata']['name']}/one", "--condition=Ready")
        run.wait_for(WAITING)
        cluster.install_crd(definition)
        run.keeps_waiting(0.5)
        gadget = cluster.create(custom(definition, "one"), namespace)
        run.keeps_waiting(0.5)
        cluster.patch_status(gadget, conditions(Ready=True))
        run.finish(0)

    def test_what_is_already_ready_passes_on_the_first_read(self, ciwait, pods):
        settled(pods, "a")
        run = ciwait("pod/a", "--poll-interval=1h").finish(0)
        assert WAITING not in run.log

    def test_a_timeout_of_zero_checks_once(self, ciwait, pods):
        settled(pods, "up")
        pods.create("down")
        ciwait("pod/up", "--timeout=0").finish(0)
        ciwait("pod/down", "--timeout=0").finish(3)


class TestConditions:
    @pytest.mark.parametrize("status", [None, {"phase": "New", "conditions": None}])
    def test_absent_or_null_conditions_are_pending(self, ciwait, cluster, widget, status):
        obj, resource = widget
        if status:
            cluster.request("PUT", f"{cluster.path(obj)}/status", obj | {"status": status})
        assert cluster.get(obj).get("status") == status
        run = ciwait.start(resource, "--condition=Ready")
        run.wait_for(WAITING)
        run.keeps_waiting(0.5)
        cluster.patch_status(obj, conditions(Ready=True))
        run.finish(0)

    def test_a_status_older_than_the_spec_does_not_count(self, ciwait, cluster, widget):
        obj, resource = widget
        cluster.patch_status(obj, conditions(Ready=True) | {"observedGeneration": 1})
        cluster.patch(obj, {"spec": {"size": 2}})
        wait = {"resource": resource, "condition": "Ready=True"}
        (stale,) = ciwait(waits=wait | {"timeout": 1}).finish(3).report["waits"]
        assert "generation" in stale["message"].lower()
        assert {"1", "2"} <= set(stale["message"])
        ciwait(waits=wait | {"check-generation": False}).finish(0)
        run = ciwait.start(waits=wait)
        run.wait_for(WAITING)
        cluster.patch_status(obj, {"observedGeneration": 2})
        run.finish(0)

    @pytest.mark.parametrize("as_one_wait", [True, False], ids=["one-wait", "two-waits"])
    def test_conditions_on_one_object_must_hold_together(
        self, ciwait, cluster, widget, as_one_wait
    ):
        obj, resource = widget
        wanted = ["Available=True", "Degraded=False"]
        cluster.patch_status(obj, conditions(Available=True, Degraded=True))
        waits = [{"resource": resource, "condition": each} for each in wanted]
        run = ciwait.start(waits=waits[0] | {"condition": wanted} if as_one_wait else waits)
        run.wait_for(rf"{WAITING}.*Degraded")
        cluster.patch_status(obj, conditions(Available=False, Degraded=False))
        run.wait_for(rf"{WAITING}.*Available=False")
        run.keeps_waiting(0.5)
        cluster.patch_status(obj, conditions(Available=True, Degraded=False))
        run.finish(0)

    def test_a_condition_matches_in_any_letter_case(self, ciwait, cluster, widget):
        obj, resource = widget
        cluster.patch_status(obj, conditions(Ready=True, Degraded=False))
        ciwait(waits={"resource": resource, "condition": ["ready", "DEGRADED=false"]}).finish(0)

    def test_a_jsonpath_field_that_is_not_set_yet_is_pending(self, ciwait, cluster, widget):
        obj, resource = widget
        run = ciwait.start(waits={"resource": resource, "jsonpath": "{.status.link.state}=up"})
        run.wait_for(WAITING)
        cluster.patch_status(obj, {"link": {"state": "down"}})
        run.wait_for(rf"{WAITING}.*down")
        cluster.patch_status(obj, {"link": {"state": "up"}})
        run.finish(0)

    def test_a_jsonpath_filter_may_contain_equals_signs(self, ciwait, cluster, widget):
        obj, resource = widget
        cluster.patch_status(obj, conditions(Synced=True, Ready=False))
        path = '{.status.conditions[?(@.type=="Ready")].status}=True'
        run = ciwait.start(resource, f"--for=jsonpath={path}")
        run.wait_for(rf"{WAITING}.*False")
        cluster.patch_status(obj, conditions(Synced=False, Ready=True))
        run.finish(0)


class TestDeletion:
    def test_what_is_already_gone_passes(self, ciwait):
        waits = [{"resource": "pod/gone"}, {"resource": "pods", "selectors": "app=gone"}]
        run = ciwait("--state=deleted", waits=waits).finish(0)
        assert list(run.outcomes.values()) == ["passed", "passed"]

    def test_a_finalizer_that_holds_a_deletion_is_named(self, ciwait, cluster, namespace):
        held = config_map("held", metadata={"finalizers": ["example.com/backup"]})
        held = cluster.create(held, namespace)
        cluster.delete(held)
        run = ciwait.start("configmap/held", "--state=deleted")
        run.wait_for(rf"{WAITING}.*example\.com/backup")
        run.keeps_waiting(0.5)
        cluster.patch(held, {"metadata": {"finalizers": None}})
        run.finish(0)

    def test_terminating_pods_are_not_deleted_yet(self, ciwait, cluster, pods):
        pod = settled(pods, "web", metadata={"finalizers": ["example.com/drain"]})
        cluster.delete(pod)
        run = ciwait.start("pods", "-l", "app=web", "--state=deleted")
        run.wait_for(WAITING)
        run.keeps_waiting()
        cluster.patch(pod, {"metadata": {"finalizers": None}})
        run.finish(0)

    def test_a_forbidden_list_is_not_taken_for_a_deletion(self, ciwait, cluster, namespace):
        kubeconfig = cluster.kubeconfig_for(namespace, [allow("get list watch", "configmaps")])
        run = ciwait("pods", "-l", "app=web", "--state=deleted", kubeconfig=kubeconfig).finish(4)
        assert set(run.outcomes.values()) == {"error"}


class TestJobsThatDeleteThemselves:
    @pytest.fixture
    def job(self, cluster, namespace, pods):
        job = manifests.job("migrate", spec={"ttlSecondsAfterFinished": 0})
        job = cluster.create(job, namespace)
        pods.start(*pods.matching("app=migrate"))
        return job

    def test_it_passes_unless_a_poll_missed_its_end(self, ciwait, pods, job, mode):
        run = ciwait.start("job/migrate")
        run.wait_for(WAITING)
        pods.succeed(*pods.matching("app=migrate"))
        if run.finish().code:
            assert "--mode=poll" in mode
            assert "result unknown" in failure(run)

    def test_one_that_vanishes_unseen_is_never_a_pass(
        self, ciwait, cluster, namespace, pods, job, relay
    ):
        kubeconfig = cluster.write_kubeconfig(namespace=namespace, via=relay)
        run = ciwait.start("job/migrate", kubeconfig=kubeconfig)
        run.wait_for(WAITING)
        relay.answer(503)
        relay.drop()
        pods.succeed(*pods.matching("app=migrate"))
        eventually(lambda: not cluster.find(job), "the Job to be deleted")
        relay.heal()
        relay.answer(410, when=lambda request: request.is_watch, times=8)  # its history is gone
        assert run.finish().code in (1, 3)
        assert "result unknown" in failure(run)


class TestAddressing:
    def test_every_form_of_resource_finds_the_same_object(self, ciwait, cluster, namespace):
        cluster.create(manifests.deployment("web", play="settled"), namespace)
        kinds = ["deployment", "deployments", "deploy", "Deployment", "DEPLOYMENTS"]
        kinds += ["deployment.apps", "deploy.apps", "deployments.v1.apps", "Deployment.v1.apps"]
        forms = [f"{kind}/web" for kind in kinds]
        forms.append({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}})
        waits = [{"resource": form} for form in forms]
        waits.append({"resource": "deployments", "selectors": {"app": "web"}})
        run = ciwait(waits=[wait | {"name": str(n)} for n, wait in enumerate(waits)]).finish(0)
        found = [(wait["kind"], wait["status"]) for wait in run.report["waits"]]
        assert found == [("Deployment", "passed")] * len(waits)

    def test_a_cluster_scoped_object_ignores_the_namespace(self, ciwait, namespace):
        ciwait(f"ns/{namespace}", "-n", "elsewhere").finish(0)

    def test_a_group_tells_kinds_of_one_name_apart(self, ciwait, cluster, namespace, widget):
        other = cluster.install_crd(manifests.crd())
        cluster.create(custom(other, "one", status=conditions(Ready=True)), namespace)
        ciwait(f"widget.{other['spec']['group']}/one", "--condition=Ready").finish(0)
        ciwait(widget[1], "--condition=Ready", "--timeout=0").finish(3)

    def test_selectors_all_apply_and_follow_relabelling(self, ciwait, cluster, pods):
        settled(pods, "a", labels={"app": "web", "tier": "a"})
        pods.create("canary", labels={"app": "web", "tier": "c"})
        stuck = pods.create("b", labels={"app": "web", "tier": "b"})
        run = ciwait.start(waits={"resource": "pods", "selectors": ["app=web", "tier in (a,b)"]})
        run.wait_for(WAITING)
        run.keeps_waiting(0.5)
        cluster.patch(stuck, {"metadata": {"labels": {"app": "quarantined"}}})
        run.finish(0)

    def test_a_field_selector_narrows_the_match(self, ciwait, pods):
        settled(pods, "up")
        pods.create("pending")
        ciwait("pods", "--field-selector=status.phase=Running").finish(0)
        ciwait("pods", "--field-selector=metadata.name!=up", "--timeout=0").finish(3)

    def test_a_star_reaches_every_namespace(self, ciwait, cluster, pods):
        labels, elsewhere = {"app": unique("web")}, Pods(cluster, cluster.create_namespace())
        settled(pods, "web", labels=labels)
        elsewhere.create("web", labels=labels)
        run = ciwait.start(waits={"resource": "pods", "selectors": labels, "namespace": "*"})
        run.wait_for(WAITING)
        run.keeps_waiting(0.5)
        elsewhere.settle("web")
        run.finish(0)

    def test_two_contexts_make_one_gate(self, ciwait, cluster, namespace, pods, relay, tmp_path):
        far = cluster.create_namespace()
        near_config = cluster.write_kubeconfig(namespace=namespace)
        far_config = json.loads(cluster.write_kubeconfig(namespace=far, via=relay).read_text())
        (tmp_path / "far").write_text(json.dumps(far_config).replace('"test"', '"far"'))
        settled(pods, "web")
        Pods(cluster, far).create("web")
        waits = [{"resource": "pod/web"}, {"resource": "pod/web", "context": "far"}]
        run = ciwait.start(waits=waits, kubeconfig=f"{near_config}:{tmp_path / 'far'}")
        run.wait_for(WAITING)
        run.keeps_waiting(0.5)
        Pods(cluster, far).settle("web")
        found = [(wait["context"], wait["namespace"]) for wait in run.finish(0).report["waits"]]
        assert found == [("test", namespace), ("far", far)]
        assert len(run.cases) == 2
        assert any(far in request.path for request in relay.requests)
        assert not any(namespace in request.path for request in relay.requests)


@pytest.mark.parametrize("mode", [()], ids=["both"])
def test_200_ready_pods_take_at_most_10_requests_and_all_are_reads(ciwait, cluster, namespace):
    cluster.require_throwaway("the audit log")
    web = cluster.create(manifests.deployment("web", 200, play="settled"), namespace)
    eventually(lambda: cluster.get(web)["status"].get("availableReplicas") == 200, "200 pods")
    everything = [allow("*", "*", "*")]
    for mode in ("watch", "poll"):
        account = unique(mode)
        kubeconfig = cluster.kubeconfig_for(namespace, everything, name=account)
        ciwait("pods", "-l", "app=web", f"--mode={mode}", kubeconfig=kubeconfig).finish(0)
        requests = cluster.audit(account)
        assert 1 <= len(requests) <= 10, [request["requestURI"] for request in requests]
        assert {request["verb"] for request in requests} <= {"get", "list", "watch"}
        assert all(request["userAgent"].startswith("ciwait") for request in requests)
