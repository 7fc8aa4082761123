"""`http`, `log-line`, URLs and `rollout status` as input."""

import pytest

from ciwait.model.plan import NO_CLUSTER, HttpCheck
from tests.config.planning import plan_of, printed, problem_of, wait_of

SERVICE = "{apiVersion: v1, kind: Service, metadata: {name: a, annotations: {%s}}}"


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("http: healthz", "must start with /"),
        ("http: https://a.example/", "not a URL"),
        ("http: /a/%2e%2e/b", "has .."),
        ("http: /a b", "has a space"),
        ("http: {port: 70000}", "is not a port"),
        ("http: {status: ok}", "is not a status"),
        ("http: {status: []}", "the list is empty"),
        ("http: {scheme: ftp}", "unknown value"),
        ("http: {method: POST}", "unknown key"),
        ("http: {contains: ''}", "has no value"),
        ("http: {jsonpath: '{.a'}", "http.jsonpath"),
        ("http: {headers: [sesame]}", "expected a mapping"),
        ('http: {headers: {A: "sesame\\nB: c"}}', "line break"),
        ("http: {headers: {Authorization Bearer sesame}}", "not a header's name"),
        ("http: {headers: {Upgrade: websocket}}", "cannot be set"),
        ("log-line: '('", "not a regular expression"),
        ("fail-on: log-line=(", "not a regular expression"),
        ("fail-on: log-line=", "has no regex"),
    ],
)
def test_a_bad_value_is_refused_with_its_line(line, complaint):
    problem = problem_of(f"resource: deploy/a\n{line}")
    assert complaint in problem
    assert ":2: " in problem
    assert "sesame" not in problem


@pytest.mark.parametrize(
    "url",
    [
        "ftp://a:sesame@b",
        "a:sesame@b/c",
        "https://a:sesame@",
        "http://a:sesame/x@b",
        "http://a:1#sesame@b",
    ],
)
def test_a_bad_url_is_never_quoted(url):
    assert "sesame" not in problem_of(None, url)


def test_a_broken_flag_is_never_quoted():
    assert "sesame" not in problem_of(None, "svc/a", "--http={headers: {A: sesame")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("{resource: cm/a, http: /}", "it is for Services"),
        ("{resource: svc/a, log-line: a}", "it is for built-in workloads"),
        ("{resource: svc/a, fail-on: log-line=a}", "it is for built-in workloads"),
        ("{resource: deploy/a, state: exists, http: /}", "needs state: ready"),
        ("{resource: 'http://a', http: {port: 1}}", "its own port"),
        ("{resource: 'http://a', jsonpath: '{.a}'}", "goes under http"),
        ("{resource: 'http://a', state: deleted}", "cannot be waited for as deleted"),
        ("{resource: node/a, min-ready: 1}", "it is for sets"),
        (SERVICE % "ciwait/resource: 'http://a'", "an annotation cannot name a URL"),
    ],
)
def test_what_cannot_apply(text, complaint):
    assert complaint in problem_of(text)


def test_they_add_to_readiness():
    assert wait_of("{resource: deploy/a, condition: Available, http: /}").goal == "ready"
    assert wait_of("{resource: deploy/a, condition: A, fail-on: log-line=a}").goal == "exists"


def test_a_regex_may_look_like_yaml():
    wait = wait_of(None, "deploy/a", "--log-line=[ok]", "--log-line=level: up")
    assert wait.log_line == ("[ok]", "level: up")


def test_a_manifest_may_ask_but_expands_no_variable():
    text = SERVICE % "ciwait/http: '{path: /a, headers: {A: \"${HOME}\"}}'"
    (check,) = wait_of(text, environ={"HOME": "/root"}).http
    assert check == HttpCheck("/a", headers=(("A", "${HOME}"),))


def test_a_url_takes_nothing_that_is_meant_for_a_cluster():
    flags = "-A", "--context=prod", "--image=x:1", "--fail-on=log-line=x"
    *others, wait = plan_of(None, "deploy", "api", "https://a.example/v.json", *flags).waits
    assert [other.context for other in others] == ["prod"]
    assert (wait.name, wait.namespace, wait.image) == ("https://a.example/v.json", None, None)
    assert (wait.context, wait.fail_on_log_line) == (NO_CLUSTER, ())


@pytest.mark.parametrize("format", ["text", "json"])
def test_validate_shows_the_checks_without_their_secrets(format):
    text = """
    - {resource: "https://ann:sesame@a.example/?token=sesame", http: {headers: {X-Key: sesame}}}
    - {resource: deploy/a, log-line: joined, fail-on: "log-line=panic:"}
    """
    shown = printed(plan_of(text), format)
    assert "sesame" not in shown
    assert all(word in shown for word in ("a.example", "X-Key", "2xx", "joined", "panic:"))


@pytest.mark.parametrize("words", ["deploy/api", "deployment api", "deployments.apps api"])
def test_rollout_status_works_as_in_kubectl(words):
    assert wait_of(None, "rollout", "status", *words.split(), "--watch").name == "Deployment/api"


def test_rollout_status_with_a_file_and_argo_rollouts_named_status():
    assert wait_of("resource: deploy/api", "rollout", "status").name == "Deployment/api"
    names = [wait.name for wait in plan_of(None, "rollout", "status", "api").waits]
    assert names == ["rollout/status", "rollout/api"]
