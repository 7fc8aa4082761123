"""`http` and `log-line` against running apps. The cases share one namespace and four pods."""

import contextlib

import pytest

from tests.e2e.scenario import serving
from tests.e2e.stage import Stage
from tests.e2e.workloads import NEXT_IMAGE, workload
from tests.support.deploys import blames, everything
from tests.support.manifests import allow, resource
from tests.support.runner import Runner

PORTS = [{"name": "http", "containerPort": 8080}]
TOKEN = "Bearer not-for-any-log"
READS = [
    allow("get list watch", "pods services events"),
    allow("get list watch", "deployments replicasets", "apps"),
]


def site(version, before="", address="8080"):
    return f"""trap 'exit 0' TERM; cd /scratch; mkdir -p cgi-bin docs; echo manual > docs/index.html
    echo '{{"version": "{version}"}}' > version; echo ok > healthz
    cat > cgi-bin/who <<'END'
#!/bin/sh
[ "$HTTP_AUTHORIZATION" ] || echo 'Status: 401 Unauthorized'
echo; echo "you sent: $HTTP_AUTHORIZATION"
END
    chmod +x cgi-bin/who; httpd -f -p {address} & {before or ":"}; wait"""


def service(name):
    spec = {"selector": {"app": name}, "ports": [{"port": 80, "targetPort": "http"}]}
    return resource("v1", "Service", name, spec=spec)


@pytest.fixture(scope="module")
def stage(cluster):
    flood = "seq 30000; echo consumer $((3 + 4)) joined; seq 30000"
    with Stage(cluster) as stage:
        shy = site("v1", address="127.0.0.1:8080")
        stage.apply([service("web"), workload("Deployment", "web", site("v1", flood), ports=PORTS)])
        stage.apply([service("shy"), workload("Deployment", "shy", shy, ports=PORTS, probed=False)])
        stage.wait_until(serving("web"))
        stage.wait_until(serving("shy"))
        yield stage


@pytest.fixture
def ciwait(stage, tmp_path):
    with contextlib.closing(Runner(tmp_path, stage.kubeconfig)) as runner:
        yield runner


@pytest.fixture
def as_role(stage):
    return lambda *rules: stage.cluster.kubeconfig_for(stage.namespace, [*READS, *rules])


@pytest.mark.parametrize("target", ["service/web", "deployment/web"])
def test_an_app_answers_and_its_value_is_reported(ciwait, target):
    run = ciwait(target, "--http={path: /version, jsonpath: '{.version}'}").finish(0)
    assert run.report["waits"][0]["values"] == ["v1"]
    assert "port-forward" not in run.log


def test_a_404_fails_with_the_start_of_the_body(ciwait):
    run = ciwait("service/web", "--http=/checkout", "--grace=2s")
    blames(run, 1, "http-status", "http://web:80/checkout", "404 Not Found", "was not found")


def test_a_redirect_is_followed(ciwait):
    ciwait("service/web", "--http={path: /docs, contains: manual}").finish(0)
    ciwait("service/web", "--http={path: /docs, status: 302}").finish(0)


@pytest.mark.parametrize("target", ["service/shy", "deployment/shy"])
@pytest.mark.parametrize("check", ["/healthz", f"{{headers: {{Authorization: {TOKEN}}}}}"])
def test_an_app_on_loopback_never_passes(ciwait, target, check):
    run = ciwait(target, f"--http={check}", "--timeout=5s")
    blames(run, 3, "http-no-answer", "listens on 127.0.0.1 only")


def test_the_app_gets_no_credentials_and_its_401_is_its_own(ciwait, as_role):
    kubeconfig = as_role(allow("get", "services/proxy"))
    run = ciwait("service/web", "--http=/cgi-bin/who", "--grace=0", kubeconfig=kubeconfig)
    blames(run, 1, "http-status", "401 Unauthorized")
    assert "you sent:\n" in run.log
    assert "contact" not in run.log


def test_an_authorization_header_goes_by_a_port_forward(ciwait):
    check = f"--http={{path: /cgi-bin/who, headers: {{Authorization: {TOKEN}}}, contains: %s}}"
    assert "by a port-forward" in ciwait("service/web", check % "Bearer").finish(0).log
    run = ciwait("service/web", check % "nothing", "--timeout=3s")
    blames(run, 3, "http-content", "you sent: [redacted]")
    assert "not-for-any-log" not in everything(run)


def test_a_port_forward_stands_in_for_a_denied_proxy(ciwait, as_role):
    kubeconfig = as_role(allow("get create", "pods/portforward"))
    run = ciwait("service/web", "--http=/healthz", kubeconfig=kubeconfig).finish(0)
    assert "by a port-forward, as the proxy may not be used" in run.log


def test_with_neither_right_the_role_is_named(ciwait, as_role):
    run = ciwait("service/web", "--http=/healthz", kubeconfig=as_role())
    blames(run, 4, "forbidden", "services/proxy")


def test_a_line_between_two_floods_is_found(ciwait):
    ciwait("deployment/web", r"--log-line=consumer \d+ joined").finish(0)
    blames(ciwait("deployment/web", "--fail-on=log-line=joined"), 1, "fail-on", "consumer 7 joined")


def test_the_old_version_is_served_until_the_new_one_is_ready(ciwait, stage):
    old = workload("Deployment", "api", site("v1", "echo old line"), ports=PORTS)
    stage.apply([service("api"), old])
    stage.wait_until(serving("api"))
    script = "sleep 10; " + site("v2")
    stage.apply([workload("Deployment", "api", script, ports=PORTS, image=NEXT_IMAGE, version="2")])
    stale = ciwait.start("deployment/api", "--log-line=old line", "--timeout=40s")
    run = ciwait("service/api", "--http={path: /version, contains: v2}").finish(0)
    assert 'lacks "v2"' in run.log
    assert run.report["duration"] > 9
    stale.finish(3, timeout=60)
