"""Custom resources and expressions, against a server that serves them."""

import json

import pytest

from tests.support import manifests
from tests.support.deploys import ONCE, WAITING, blames, documents, name_of
from tests.support.manifests import conditions, custom, deployment
from tests.support.pods import timestamp

OBJECT = {"type": "object"}
ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}
OLD, NEW = "a1" * 20, "b2" * 20


@pytest.fixture(scope="module")
def widgets(cluster):
    return cluster.install_crd(manifests.crd())


@pytest.fixture
def widget(site, widgets):
    return site.create(custom(widgets, "one", spec={"size": 1}))


def target(obj):
    return f"{obj['kind']}.{obj['apiVersion'].partition('/')[0]}/{name_of(obj)}"


def vendor_kind(cluster, kind, group):
    """A kind in a vendor's own group, which other tests may have installed."""
    cluster.require_throwaway("a vendor's API group to itself")
    definition = manifests.crd(kind, group)
    if kind == "Canary":
        definition["metadata"]["name"] = f"canaries.{group}"
        definition["spec"]["names"]["plural"] = "canaries"
    if group.endswith("k8s.io"):
        definition["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved"}
    cluster.apply(definition)
    return definition


def owned_by(owner):
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference |= {"name": name_of(owner), "uid": owner["metadata"]["uid"], "controller": True}
    return {"metadata": {"ownerReferences": [reference]}}


class TestUnknownKinds:
    def test_no_status_yet_waits_for_one(self, ciwait, cluster, widget):
        blames(ciwait(target(widget), ONCE), 3, "no-status", "state: exists")
        run = ciwait.start(target(widget))
        run.wait_for(WAITING)
        cluster.patch_status(widget, conditions(Ready=False))
        run.wait_for("Ready=False")
        run.keeps_waiting(0.5)
        cluster.patch_status(widget, conditions(Ready=True))
        run.finish(0)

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

    def test_an_operators_failed_attempt_does_not_fail_its_object(self, ciwait, site, widget):
        site.cluster.patch_status(widget, conditions(Ready=False))
        run = ciwait.start(target(widget))
        run.wait_for(WAITING)
        attempt = site.create(manifests.job("backup", play="fail", **owned_by(widget)))
        site.until_reason(attempt, "BackoffLimitExceeded")
        run.keeps_waiting()
        site.cluster.patch_status(widget, conditions(Ready=True))
        run.finish(0)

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
    @pytest.mark.parametrize("old", ["Ready", "Stalled"])
    def test_flux_must_apply_the_named_revision(self, ciwait, site, cluster, old):
        kind = vendor_kind(cluster, "Kustomization", "kustomize.toolkit.fluxcd.io")
        before = {"lastAppliedRevision": f"main@sha1:{OLD}", "observedGeneration": 1}
        app = site.create(custom(kind, "shop", status=conditions(**{old: True}) | before))
        run = ciwait.start(target(app), f"--revision={NEW[:7]}")
        run.wait_for(WAITING)
        run.keeps_waiting(0.5)
        cluster.patch_status(
            app, conditions(Ready=True) | {"lastAppliedRevision": f"main@sha1:{NEW}"}
        )
        run.finish(0)

    def test_argo_cd_names_the_revision_that_it_has_instead(self, ciwait, site, cluster):
        kind = vendor_kind(cluster, "Application", "argoproj.io")
        status = {"sync": {"status": "Synced", "revision": OLD}, "health": {"status": "Healthy"}}
        app = site.create(custom(kind, "shop", status=status))
        ciwait(target(app), f"--revision={OLD}").finish(0)
        blames(ciwait(target(app), f"--revision={NEW}", ONCE), 3, "version-not-arrived", OLD[:7])

    @pytest.mark.parametrize(
        ("left_over", "end", "code"), [("Succeeded", "Failed", 1), ("Failed", "Succeeded", 0)]
    )
    def test_a_canarys_left_over_phase_does_not_count(self, ciwait, site, left_over, end, code):
        kind = vendor_kind(site.cluster, "Canary", "flagger.app")
        site.settled()
        spec = {"targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}
        status = {"phase": left_over, "lastTransitionTime": "2020-01-01T00:00:00Z"}
        canary = site.create(custom(kind, "web", spec=spec, status=status))
        run = ciwait.start(target(canary))
        run.wait_for(WAITING)
        run.keeps_waiting(0.5)
        site.cluster.patch_status(
            canary, {"phase": "Progressing", "lastTransitionTime": timestamp()}
        )
        run.wait_for("Progressing")
        site.cluster.patch_status(canary, {"phase": end, "lastTransitionTime": timestamp()})
        run.finish(code)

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

    def test_a_policy_that_nothing_reports_on_passes_and_an_invalid_one_waits(self, ciwait, site):
        definition = vendor_kind(site.cluster, "CiliumNetworkPolicy", "cilium.io")
        policy = site.create(custom(definition, "web"))
        ciwait("-f-", stdin=documents(policy)).finish(0)
        site.cluster.patch_status(policy, conditions(Valid=False))
        assert "Valid=False" in ciwait(target(policy), ONCE).finish(3).log

    def test_a_k3s_helm_chart_waits_for_its_job(self, ciwait, site, cluster):
        kind = vendor_kind(cluster, "HelmChart", "helm.cattle.io")
        status = conditions(JobCreated=True, Failed=False) | {"jobName": "helm-install-web"}
        chart = site.create(custom(kind, "web", status=status))
        run = ciwait.start(target(chart))
        run.wait_for("job/helm-install-web")
        site.create(manifests.job("helm-install-web", play="succeed", **owned_by(chart)))
        run.finish(0)
