import json

import pytest

from ciwait.config.skips import is_skipped
from ciwait.model.errors import InputError
from ciwait.model.plan import Resource
from tests.config.planning import objects_of, plan_of, printed, problem_of, texts, wait_of

RELEASE = """\
---
# Source: shop/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: config
  annotations:
data:
  alert: "{{ $labels.pod }} is down"
  start.sh: |
    echo ${HOME}
    ---
    NOTES:
---
# Source: shop/templates/api.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  labels: {app: chart, app: api}
spec:
  template:
    spec:
      initContainers: [{name: init, image: "tools:1.10"}]
      containers: [{name: api, image: "registry.example/shop/api:1"}]
"""
HELM_STATUS = """\
Release "shop" does not exist. Installing it now.
NAME: shop
LAST DEPLOYED: Fri Jan  5 05:57:41 2024
STATUS: pending-install
COMPUTED VALUES:
image: {tag: 1}

HOOKS:
MANIFEST:
"""


def manifest(kind="Job", name="a", api="batch/v1", spec=None, **metadata):
    body = {"apiVersion": api, "kind": kind, "metadata": {"name": name, **metadata}, "spec": spec}
    return json.dumps(body) + "\n"


def names(plan):
    return [wait.name for wait in plan.waits]


def test_each_object_becomes_a_wait():
    config, api = plan_of(RELEASE, "-n", "shop").waits
    assert (config.origin, config.namespace, config.manifest_images) == ("manifest", "shop", ())
    assert (api.resource, api.location.line) == (Resource("Deployment", "apps", None, "api"), 16)
    assert api.manifest_images == (("init", "tools:1.10"), ("api", "registry.example/shop/api:1"))


@pytest.mark.parametrize(
    "text",
    [
        "Pulled: registry.example/shop:1\nDigest: sha256:0\n" + RELEASE,
        "WARNING: Kubernetes configuration file is group-readable: a: b\n" + RELEASE,
        'install.go:214: [debug] Original chart version: ""\n\n' + RELEASE,
        HELM_STATUS + RELEASE + "\nNOTES:\n1. Run: kubectl get pods {{\n---\nkind: [\n",
        RELEASE + RELEASE,
    ],
    ids=["pulled", "warning", "debug", "dry run", "twice"],
)
def test_what_helm_prints_around_manifests_changes_nothing(text):
    assert printed(plan_of(text)) == printed(plan_of(RELEASE))


def test_lines_are_counted_past_helms_own():
    assert plan_of(HELM_STATUS + RELEASE).waits[0].location.line == HELM_STATUS.count("\n") + 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HELM_STATUS.partition("COMPUTED")[0], "helm get manifest"),
        ("deployment.apps/api configured\nservice/api unchanged\n", "add -o yaml"),
        (RELEASE.replace("---\n# Source: shop/templates/api.yaml\n", ""), "put --- between"),
        (manifest(name="${APP}"), "unexpanded variable"),
        (RELEASE.replace("api:1", "api:{{ tag }}"), "unrendered template"),
        (manifest(name=None), "no metadata.name"),
        ("kind: Job\nmetadata: {name: a}", "no apiVersion"),
        (manifest("Kustomization", api="kustomize.config.k8s.io/v1beta1"), "kustomize build"),
    ],
)
def test_what_is_not_a_manifest_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        plan_of(text, environ={"APP": "a"})


def test_lists_of_every_shape_are_unwrapped():
    typed = '{"apiVersion": "batch/v1", "kind": "JobList", "items": [{"metadata": {"name": "c"}}]}'
    text = f"""{{"kind": "List", "items": [{manifest()}, {typed}]}} [{manifest(name="b")}]"""
    plan = plan_of(text + manifest("AccessList", "d", "a.io/v1"))
    assert names(plan) == ["Job/a", "Job/c", "Job/b", "AccessList/d"]


def test_a_manifests_namespace_beats_the_flag():
    text = manifest(namespace="own") + manifest() + manifest("Namespace", api="v1", namespace="x")
    assert [wait.namespace for wait in plan_of(text, "-n", "flag").waits] == ["own", "flag", None]
    assert [wait.namespace for wait in plan_of(text, "-A").waits] == ["own", None, None]


def test_only_install_and_upgrade_hooks_are_waited_for():
    def hook(name, events, **more):
        return manifest(name=name, annotations={"helm.sh/hook": events, **more})

    dropped = hook("test", "test") + hook("bye", "pre-delete,post-rollback")
    policy = {"helm.sh/hook-delete-policy": "hook-succeeded"}
    plan = plan_of(
        dropped + hook("a", "pre-rollback, pre-upgrade", **policy) + hook("b", "post-install")
    )
    assert [(w.name, w.cleans_itself_up) for w in plan.waits] == [("Job/a", True), ("Job/b", False)]
    assert [bool(wait.skip) for wait in plan_of(dropped).waits] == [True, True]


def test_an_argo_cd_hook_is_treated_as_a_helm_hook():
    def hook(name, stages, **more):
        return manifest(name=name, annotations={"argocd.argoproj.io/hook": stages, **more})

    policy = {"argocd.argoproj.io/hook-delete-policy": "HookSucceeded"}
    dropped = hook("c", "SyncFail") + hook("d", "PostDelete") + hook("e", "Skip")
    plan = plan_of(hook("a", "SyncFail, PreSync", **policy) + hook("b", "PostSync") + dropped)
    assert [(w.name, w.cleans_itself_up) for w in plan.waits] == [("Job/a", True), ("Job/b", False)]


def test_a_job_with_a_ttl_cleans_itself_up():
    assert wait_of(manifest(spec={"ttlSecondsAfterFinished": 0})).cleans_itself_up


def test_what_is_left_out_stays_in_the_plan_with_its_reason():
    text = manifest(annotations={"ciwait/timeout": "bad"}) + manifest(
        name="b", annotations={"ciwait/skip": "true"}
    )
    plan = plan_of(text, "--skip", "jobs/a", "--skip", "svc")
    assert [wait.skip for wait in plan.waits] == ["left out by --skip", "left out by ciwait/skip"]
    assert plan.warnings == ("--skip: 'svc' matches no manifest",)


@pytest.mark.parametrize(
    ("pattern", "kind", "group", "skipped"),
    [
        ("deploy/api-*", "Deployment", "apps", True),
        ("Deployments.apps", "Deployment", "apps", True),
        ("deployments.v1.apps/api-1", "Deployment", "apps", True),
        ("*/api-?", "Widget", "a.io", True),
        ("*.coreos.com", "ServiceMonitor", "monitoring.coreos.com", True),
        ("policies", "Policy", "a.io", True),
        ("deploy/api", "Deployment", "apps", False),
        ("svc", "Service", "serving.knative.dev", False),
        ("job.other.io", "Job", "batch", False),
    ],
)
def test_skip_patterns_take_kinds_as_kubectl_does(pattern, kind, group, skipped):
    assert is_skipped([pattern], kind, group, "api-1") is skipped


def test_a_generated_name_is_skipped_loudly_unless_it_has_selectors():
    plan = plan_of(manifest(name=None, generateName="seed-"))
    assert plan.waits[0].skip in plan.warnings[0]
    wait = wait_of(
        manifest(name=None, generateName="seed-", annotations={"ciwait/selectors": "a=b"})
    )
    assert (wait.name, wait.skip, wait.selectors) == ("Job/seed-*", None, ("a=b",))


def test_a_selector_flag_picks_among_manifests():
    assert names(plan_of(RELEASE, "-l", "app=api")) == ["Deployment/api"]
    assert "no manifest matches" in problem_of(RELEASE, "-l", "app=other")


def test_flags_reach_the_objects_that_they_were_meant_for():
    spec = {"template": {"spec": {"containers": [{"name": "db", "image": "postgres:16"}]}}}
    text = RELEASE + "---\n" + manifest("StatefulSet", "db", "apps/v1", spec)
    config, api, db = plan_of(text, "--image", "shop/api:2", "--for=condition=Available").waits
    assert (config.image, api.image, db.image) == (None, "shop/api:2", None)
    assert (texts(config.checks), texts(api.checks)) == ([], ["Available=True"])


def test_a_folder_is_read_in_order_less_what_is_not_for_ciwait(tmp_path):
    files = {
        "b.yml": manifest(name="b"),
        "a/waits.yaml": "waits: [job/a]",
        "a/empty.yaml": "",
        "c.json": manifest(name="c"),
        "kustomization.yaml": "resources: [b.yml]",
        "Chart.yaml": "apiVersion: v2\nname: shop",
        "values.yaml": "resources: {}\nerror: none",
        "kind.yaml": "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster",
        "README.md": "a: b: c",
        ".git/x.yaml": "a: b: c",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    plan = plan_of(None, "-f", str(tmp_path), "-f", str(tmp_path / "b.yml"))
    assert names(plan) == ["Job/b", "Job/c", "Job/a"]
    assert len(plan.warnings) == 4
    assert names(plan_of(None, "-f", str(tmp_path), "--recursive=false")) == ["Job/b", "Job/c"]
    assert names(plan_of(None, "-f", str(tmp_path / "**" / "w*.yaml"))) == ["Job/a"]
    assert "no files found" in problem_of(None, "-f", str(tmp_path / "z*"))
    assert "did you mean b.yml?" in problem_of(None, "-f", str(tmp_path / "b.yaml"))


def test_saved_objects_get_the_types_that_kubernetes_gives():
    (obj,), _ = objects_of("""
        metadata: {name: 010}
        status: {a: 010, b: 1.10, c: on, d: "3", e: 2024-01-02T03:04:05Z, f: ~, g: 1:30, h: 1e3,
                 i: 0x1F, j: !!str 1, k: 089, l: .inf, m: -0, true: n}
    """)
    assert obj["metadata"] == {"name": "010"}
    assert json.dumps(obj["status"]) == (
        '{"a": 8, "b": 1.1, "c": true, "d": "3", "e": "2024-01-02T03:04:05Z", "f": null, '
        '"g": "1:30", "h": 1000, "i": 31, "j": "1", "k": 89, "l": ".inf", "m": 0, "true": false}'
    )


def test_saved_objects_keep_their_order_and_come_with_rules():
    objects, rules = objects_of("""
        kind: A
        ---
        rules: [{apiVersion: a.io/v1, kind: A, current: status.ok}]
        waits: [{resource: "job/${UNSET}"}]
        ---
        {kind: List, items: [{kind: B, status: {}}, {kind: A}]}
    """)
    assert [obj["kind"] for obj in objects] == ["A", "B", "A"]
    assert [rule.kind for rule in rules] == ["A"]
