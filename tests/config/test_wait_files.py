import pytest

from ciwait.config.plan import NothingToWaitFor
from ciwait.model.errors import Location
from ciwait.model.plan import Check, KindRule, Logs, MinReady, Resource
from tests.config.planning import plan_of, problem_of, problems_of, texts, wait_of


@pytest.mark.parametrize(
    ("written", "resource"),
    [
        ("deploy/api", Resource("Deployment", "apps", None, "api")),
        ("DEPLOYMENTS.v1.apps/api", Resource("Deployment", "apps", None, "api")),
        ("pods", Resource("Pod", "")),
        ("pods.v1./a.b", Resource("Pod", "", None, "a.b")),
        (
            "clusterrole/system:node",
            Resource("ClusterRole", "rbac.authorization.k8s.io", None, "system:node"),
        ),
        ("cert/tls", Resource("cert", None, None, "tls")),
        ("services.serving.knative.dev/a", Resource("services", "serving.knative.dev", None, "a")),
        ("Widget.v1beta2.example.com", Resource("Widget", "example.com", "v1beta2")),
        (
            "{apiVersion: a.io/v1, kind: Job, metadata: {name: x}}",
            Resource("Job", "a.io", "v1", "x"),
        ),
        ("{kind: sts, name: db}", Resource("StatefulSet", "apps", None, "db")),
    ],
)
def test_a_resource_is_read_in_every_form(written, resource):
    assert wait_of(f"resource: {written}").resource == resource


def test_a_built_in_version_is_kept_only_for_expressions():
    resource = "resource: hpa.v1.autoscaling/api\n"
    assert wait_of(resource + "condition: AbleToScale").resource.version is None
    assert wait_of(resource + "jsonpath: '{.status.currentReplicas}'").resource.version == "v1"


def test_values_reach_the_wait():
    wait = wait_of("""
        # a comment
        resource: {kind: Pod, metadata: {namespace: shop}}
        selectors: [tier in (b,a), {app: api}]
        field-selector: spec.nodeName=a
        condition: [Ready, Degraded = false]
        fail-on: [{condition: Evicted}, "jsonpath={.status.phase}=Failed"]
        min-ready: 75%
        timeout: 1m30s
        no-activity-timeout: off
    """)
    assert wait.location == Location("stdin", 2)
    assert (wait.namespace, wait.selectors) == ("shop", ("app=api,tier in (a,b)",))
    assert wait.field_selector == "spec.nodeName=a"
    assert texts(wait.checks) == ["Ready=True", "Degraded=False"]
    assert wait.fail_on == (
        Check("condition", "Evicted=True"),
        Check("jsonpath", "{.status.phase}=Failed"),
    )
    assert (wait.min_ready, wait.timeout, wait.no_activity_timeout) == (
        MinReady(75, True),
        90,
        None,
    )


def test_every_problem_is_listed_with_its_line_and_a_suggestion():
    problems = problems_of("""
        defaults: {timout: 5m}
        waits:
          - resource: deployment/API
            timeout: soon
          - resource: pods
            condition:
              - "=x"
              - Ready
              - "a=b=c"
            state: redy
          - name: no resource
          - resourse: job/a
    """)
    assert [problem.location.line for problem in problems] == [1, 3, 4, 7, 9, 10, 11, 12]
    assert [problems[index].suggestion for index in (0, 5, 7)] == [
        "did you mean timeout?",
        "did you mean ready?",
        "did you mean resource?",
    ]


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ("resource: deploy/a, selectors: a=b", "already names one object"),
        ("resource: deploy/a, count: 2", "already names one object"),
        ("resource: deploy/a, state: deleted, condition: Ready", "for deletion"),
        ("resource: deploy/a, revision: abcdef12", "Argo CD and Flux"),
        ("resource: cm/a, image: a", "runs no containers"),
        ("resource: job/a, min-ready: 2", "have replicas"),
        ("resource: pod/a, min-ready: 2", "one pod"),
        ("resource: deploy/a, min-ready: 2, condition: Available", "needs state: ready"),
        ("resource: deploy/a, min-ready: 101%", "percent"),
        ("resource: deploy/a, timeout: -1s", "negative"),
        ("resource: deploy/a, timeout: ", "no value"),
        ("resource: pods, count: 0", "1 or more"),
        ("resource: pods, selectors: 'a in b'", "selectors"),
        ("resource: pods, selectors: {a: 'b,c=d'}", "not a label and its value"),
        ("resource: deploy/a, image: 'a:'", "empty tag"),
        ("resource: deploy/a, image: a:$TAG", "unexpanded variable"),
        ("resource: app/a, revision: abc", "too short"),
        ("resource: deploy/a-*", "selectors"),
        ("resource: shop/deploy/a", "more than one /"),
        ("resource: deploy/a, namespace: Shop", "not a valid namespace"),
        ("resource: {kind: Pod, namespace: a}, namespace: b", "two different values"),
        ("resource: deploy/a, fail-on: Failed", "start with condition="),
        ("resource: deploy/a, logs: {regex: '('}", "not a regular expression"),
        ("resource: deploy/a, jsonpath: {.status.phase}", "quote"),
        ("resource: deploy/a, failMode: hope, fail_mode: hope", "duplicate key fail-mode"),
        ("waits: [job/a], timeout: 5m", "move it under defaults"),
        ("waits: []", "nothing to wait for"),
    ],
)
def test_what_cannot_mean_anything_is_refused(keys, complaint):
    assert complaint in problem_of(f"{{{keys}}}")


def test_own_key_beats_flag_beats_default_beats_environment():
    text = """
        defaults: {timeout: 1, grace: 1, context: default}
        waits:
          - {resource: job/a, timeout: 3, context: own}
          - {resource: job/b}
    """
    environ = {"KUBE_CONTEXT": "environment"}
    own, other = plan_of(text, "--timeout=2", "--context=flag", environ=environ).waits
    assert [(w.timeout, w.grace, w.context) for w in (own, other)] == [
        (3, 1, "own"),
        (2, 1, "flag"),
    ]
    assert plan_of(text, environ=environ).waits[1].context == "default"
    assert wait_of("resource: job/a", environ=environ).context == "environment"


def test_logs_merge_sub_key_by_sub_key():
    text = """
        defaults: {logs: {mode: none, tail: 5, regex: {db: slow}}}
        waits: [{resource: job/a, logs: {skipContainers: [proxy], regex: {api: "[[:digit:]]"}}}]
    """
    regexes = (("api", "[0-9]"), ("db", "slow"))
    assert wait_of(text, "--logs=follow").logs == Logs(
        "follow", (), ("proxy",), None, regexes, 5, by_content=False
    )


def test_a_default_reaches_only_the_waits_that_it_fits():
    pods, api, config, tls, app, gone, exists = plan_of("""
        defaults: {selectors: a=b, min-ready: 50%, image: "api:2", revision: abcdef12}
        waits:
          - resource: pods
          - resource: deploy/api
          - resource: cm/config
          - resource: certificate/tls
          - resource: application/shop
          - {resource: deploy/old, state: deleted}
          - {resource: deploy/new, state: exists}
    """).waits
    assert (pods.selectors, api.selectors) == (("a=b",), ())
    assert [w.name for w in (api, config, tls, app, gone, exists) if w.min_ready] == [api.name]
    assert [bool(w.image) for w in (pods, api, config, tls, gone)] == [
        True,
        True,
        False,
        False,
        False,
    ]
    assert [w.revision for w in (api, tls, app)] == [None, None, "abcdef12"]


def test_a_default_never_changes_what_kind_of_wait_it_is():
    waits = plan_of("""
        defaults: {condition: Ready}
        waits: [pod/a, cm/b, {resource: pod/c, state: deleted}, {resource: pod/d, state: exists}]
    """).waits
    assert [bool(wait.checks) for wait in waits] == [True, False, False, False]
    text = "{defaults: {state: deleted}, waits: [{resource: pod/a, condition: Ready}]}"
    assert wait_of(text).state is None


def test_defaults_without_waits_are_for_the_whole_run():
    text = """
        defaults: {timeout: 7}
        ---
        {defaults: {grace: 1}, waits: [job/a]}
        ---
        {apiVersion: batch/v1, kind: Job, metadata: {name: b}}
    """
    waits = plan_of(text, "job/c").waits
    assert [(wait.timeout, wait.grace) for wait in waits] == [(7, None), (7, 1), (7, None)]


def test_a_variable_is_a_value_and_never_yaml():
    text = "resource: job/${JOB}\nname: ${NAME} $${X}\ntimeout: ${T:-9}\nnamespace: ${NS:-}"
    wait = wait_of(text, environ={"JOB": "a", "NAME": "x\nstate: deleted"})
    assert (wait.resource.name, wait.name) == ("a", "x state: deleted ${X}")
    assert (wait.timeout, wait.namespace, wait.state) == (9, None, None)


@pytest.mark.parametrize("environ", [{}, {"X": ""}])
@pytest.mark.parametrize("key", ["image", "selectors", "condition"])
def test_a_missing_variable_never_weakens_a_wait(key, environ):
    assert f"stdin:2: {key}" in problem_of(f"resource: pods\n{key}: ${{X}}", environ=environ)


def test_equal_names_are_told_apart_before_they_are_numbered():
    plan = plan_of("""
        - {resource: deploy/api, namespace: a, image: "api:1234"}
        - {resource: deploy/api, namespace: b}
        - {resource: job/x, context: [eu, us]}
        - {resource: pod/p, condition: Ready}
        - {resource: pod/p, state: deleted}
        - {resource: pods, selectors: app=api}
        - {resource: cm/c}
        - {resource: cm/c}
        - {resource: cm/d, name: "ConfigMap/c #2"}
    """)
    assert [wait.name for wait in plan.waits] == [
        "Deployment/api (a)",
        "Deployment/api (b)",
        "Job/x (eu)",
        "Job/x (us)",
        "Pod/p (Ready=True)",
        "Pod/p (deleted)",
        "Pod[app=api]",
        "ConfigMap/c",
        "ConfigMap/c #3",
        "ConfigMap/c #2",
    ]


def test_a_name_in_every_namespace_becomes_a_field_selector():
    wait = wait_of("{resource: deploy/api, namespace: '*', count: 2}")
    assert (wait.name, wait.resource.name) == ("Deployment/api", None)
    assert (wait.field_selector, wait.count) == ("metadata.name=api", 2)


def test_rules_are_read_and_checked():
    rule = "{apiVersion: a.io/v1, kind: Db, current: status.ok, in_progress: status.busy}"
    plan = plan_of(f"rules: [{rule}]", "db/a")
    assert plan.rules == (KindRule("a.io", "Db", "status.ok", None, "status.busy"),)
    assert "has no current" in problem_of("rules: [{apiVersion: a.io/v1, kind: Db}]", "db/a")
    assert "rules.current" in problem_of(f"rules: [{rule.replace('.ok', '.')}]", "db/a")
    assert "second rule" in problem_of(f"rules: [{rule}, {rule.replace('ok', 'up')}]", "db/a")


def test_likely_slips_get_a_warning():
    assert "did you mean Deployment?" in plan_of("resource: deploymnet/a").warnings[0]
    assert "every Deployment" in plan_of("{resource: deployment, name: api}").warnings[0]
    assert plan_of("[certificate/a, route/b, servicemonitor/c]").warnings == ()


def test_with_no_arguments_the_default_file_is_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(NothingToWaitFor):
        plan_of()
    (tmp_path / "ciwait.yml").write_text("resource: job/a")
    assert plan_of().sources == ("ciwait.yml",)
    assert wait_of(None, "job/b").name == "Job/b"


def test_a_bad_kind_beside_an_api_version_is_blamed_on_the_kind():
    problem = problem_of("resource:\n  apiVersion: apps/v1\n  kind: Deployment.apps\n")
    assert ":3: resource.kind:" in problem
