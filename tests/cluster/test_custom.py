"""Custom resources and expressions, against a server that serves them."""

import json

import pytest

from tests.support import manifests
from tests.support.deploys import (
    ONCE,
    WAITING,
    blames,
    documents,
    name_of,
    owned_by,
    target,
    vendor_kind,
)
from tests.support.manifests import conditions, custom, deployment

pytestmark = pytest.mark.full

OBJECT = {"type": "object"}
ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}
OLD, NEW = "a1" * 20, "b2" * 20


@pytest.fixture(scope="module")
def widgets(cluster):
    return cluster.install_crd(manifests.crd())


@pytest.fixture
def widget(site, widgets):
    return site.create(custom(widgets, "one", spec={"size": 1}))


class TestUnknownKinds:
    @pytest.mark.parametrize(
        ("subresource", "schema", "code"),
        [
            (False, OBJECT | ANYTHING, 0),
            (True, OBJECT | {"properties": {"status": OBJECT}}, 0),
            (True, OBJECT | {"properties": {"spec": OBJECT}}, 0),
            (True, OBJECT | {"properties": {"status": OBJECT | ANYTHING}}, 3),
            (True, OBJECT | {"properties": {"status": OBJECT | {"properties": {"a": OBJECT}}}}, 3),
        ],
        ids=["no subresource", "empty status", "no status", "open status", "declared status"],
    )
    def test_only_a_kind_that_cannot_have_a_status_passes_once_it_exists(
        self, ciwait, site, cluster, subresource, schema, code
    ):
        definition = cluster.install_crd(manifests.crd(status=subresource, schema=schema))
        created = site.create(custom(definition, "one"))
        ciwait(target(created), "--timeout=2s" if code else "--timeout=20s").finish(code)

    def test_stalled_fails_at_once_unless_it_is_about_an_older_spec(self, ciwait, cluster, widget):
        stalled = {"type": "Stalled", "status": "True", "message": "size must be even"}
        cluster.patch_status(widget, {"conditions": [stalled | {"observedGeneration": 1}]})
        blames(ciwait(target(widget)), 1, "stalled", "size must be even")
        cluster.patch(widget, {"spec": {"size": 2}})
        ciwait(target(widget), ONCE).finish(3)

    def test_a_stale_status_names_both_generations(self, ciwait, cluster, widget):
        cluster.patch_status(widget, conditions(Ready=True) | {"observedGeneration": "1"})
        cluster.patch(widget, {"spec": {"size": 2}})
        blames(ciwait(target(widget), ONCE), 3, "stale-status", "1", "2")
        ciwait(target(widget), "--check-generation=false").finish(0)

    @pytest.mark.parametrize("build", [manifests.pod, manifests.stateful_set, deployment])
    def test_its_pods_get_a_deployments_diagnosis(self, ciwait, site, cluster, widget, build):
        cluster.patch_status(widget, conditions(Ready=False))
        site.create(build("web", **owned_by(widget)))
        (pod,) = site.running()
        run = ciwait.start(target(widget), "--failures-allowed=0")
        run.wait_for(WAITING)
        site.pods.crash(pod, "FATAL: bad size")
        blames(run.finish(timeout=20), 1, "crash-loop", "FATAL: bad size", name_of(pod))

    def test_judge_agrees_offline(self, ciwait, site, cluster, widgets):
        states = {"a": {"Ready": True}, "b": {"Ready": False}, "c": {"Stalled": True}}
        for name, values in states.items():
            site.create(custom(widgets, name, status=conditions(**values)))
        saved = cluster.kubectl("get", name_of(widgets), "-n", site.namespace, "-oyaml").stdout
        run = ciwait("judge", "-f-", "--output=json", stdin=saved).finish(1)
        verdicts = [json.loads(line)["state"] for line in run.stdout.splitlines()]
        assert verdicts == ["ready", "waiting", "failed"]


class TestExpressions:
    def test_cel_is_pending_on_a_missing_field(self, ciwait, cluster, widget):
        run = ciwait.start(target(widget), "--cel=status.size >= spec.size")
        run.wait_for(WAITING)
        cluster.patch_status(widget, {"size": 0})
        run.keeps_waiting(0.5)
        cluster.patch_status(widget, {"size": 1})
        run.finish(0)

    @pytest.mark.parametrize(
        "check", ["--jsonpath={.status.phase}=Done", "--cel=status.phase == 'Done'"]
    )
    def test_a_timeout_shows_the_value_last_seen(self, ciwait, cluster, widget, check):
        cluster.patch_status(widget, {"phase": "Copying"})
        blames(ciwait(target(widget), check, ONCE), 3, "condition-unmet", "Copying")

    @pytest.mark.parametrize(
        "check",
        [
            {"condition": "Degraded"},
            {"jsonpath": "{.status.phase}=Bad"},
            {"cel": "status.phase == 'Bad'"},
        ],
        ids=lambda check: next(iter(check)),
    )
    def test_fail_on_wins_over_a_goal_that_holds(self, ciwait, cluster, widget, check):
        run = ciwait.start(
            waits={"resource": target(widget), "condition": "Ready", "fail-on": [check]}
        )
        run.wait_for(WAITING)
        cluster.patch_status(widget, conditions(Ready=True, Degraded=True) | {"phase": "Bad"})
        blames(run, 1, "fail-on")

    def test_fail_on_ignores_a_stale_status(self, ciwait, cluster, widget):
        cluster.patch_status(widget, {"phase": "Bad", "observedGeneration": 1})
        cluster.patch(widget, {"spec": {"size": 2}})
        ciwait(target(widget), "--fail-on=jsonpath={.status.phase}=Bad", ONCE).finish(3)

    @pytest.mark.parametrize(
        ("status", "code"),
        [
            ({"light": "go"}, 0),
            ({"light": "stop"}, 1),
            ({"light": "go", "busy": 1}, 3),
            (conditions(Ready=True), 3),
        ],
    )
    def test_a_rule_replaces_the_built_in_one(self, ciwait, cluster, widget, status, code):
        rule = {
            "apiVersion": widget["apiVersion"],
            "kind": "Widget",
            "inProgress": "has(status.busy)",
        }
        rule |= {"current": "status.light == 'go'", "failed": "status.light == 'stop'"}
        cluster.patch_status(widget, status)
        ciwait(ONCE, waits={"rules": [rule], "waits": [target(widget)]}).finish(code)


class TestFamilies:
    def test_argo_cd_names_the_revision_that_it_has_instead(self, ciwait, site, cluster):
        kind = vendor_kind(cluster, "Application", "argoproj.io")
        status = {"sync": {"status": "Synced", "revision": OLD}, "health": {"status": "Healthy"}}
        app = site.create(custom(kind, "shop", status=status))
        ciwait(target(app), f"--revision={OLD}").finish(0)
        blames(ciwait(target(app), f"--revision={NEW}", ONCE), 3, "version-not-arrived", OLD[:7])

    def test_configuration_that_never_gets_a_status_does_not_hang(self, ciwait, site, cluster):
        groups = {
            "ServiceMonitor": "monitoring.coreos.com",
            "L2Advertisement": "metallb.io",
            "VirtualService": "networking.istio.io",
        }
        release = [custom(vendor_kind(cluster, *each), "web") for each in groups.items()]
        for obj in release:
            site.create(obj)
        ciwait("-f-", stdin=documents(*release)).finish(0)

    def test_a_k3s_helm_chart_waits_for_its_job(self, ciwait, site, cluster):
        kind = vendor_kind(cluster, "HelmChart", "helm.cattle.io")
        status = conditions(JobCreated=True, Failed=False) | {"jobName": "helm-install-web"}
        chart = site.create(custom(kind, "web", status=status))
        run = ciwait.start(target(chart))
        run.wait_for("job/helm-install-web")
        site.create(manifests.job("helm-install-web", play="succeed", **owned_by(chart)))
        run.finish(0)
