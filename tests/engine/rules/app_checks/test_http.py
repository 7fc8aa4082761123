"""`http` checks and URL waits, in whole runs."""

import json

import pytest

from ciwait.cache.inquiries import MOST_AT_ONCE
from ciwait.probes.reads import QuestionRead
from tests.support.deploys import V2, annotated, blames, everything
from tests.support.manifests import container, deployment, resource
from tests.support.virtual.apps import says
from tests.support.virtual.scripts import crashes, starts

URL = "https://shop.example.com/healthz"


def service(*ports, **options):
    spec = {"selector": {"app": "web"}, "ports": list(ports) or [{"port": 80, "targetPort": 8080}]}
    return resource("v1", "Service", "web", spec=spec, **options)


def asked(run):
    return [made.read.question for made in run.reads if isinstance(made.read, QuestionRead)]


def until(cluster, moment, before, after):
    cluster.app = lambda get: before if cluster.timeline.now < moment else after


@pytest.fixture
def web(cluster, site):
    cluster.app = lambda get: says()
    site.apply(deployment("web", 3, play="settled"))
    site.apply(service())


@pytest.mark.parametrize("target", ["service/web", "deployment/web", "pods", URL])
@pytest.mark.parametrize("timeout", ["0", "5m"])
def test_a_right_answer_passes_at_once(ciwait, web, target, timeout):
    run = ciwait(target, "--http=/healthz", f"--timeout={timeout}").finish(0)
    assert run.seconds < 1
    assert "GET /healthz answers 200" in run.wait.message


def test_checking_once_waits_for_a_slow_answer(ciwait, cluster, web):
    cluster.faults.delay("app", by=9)
    ciwait("deploy/web", "service/web", URL, "--http=/healthz", "--timeout=0").finish(0)


def test_a_slow_app_is_not_a_lost_cluster(ciwait, cluster, web):
    cluster.app = lambda get: says(0, problem="no answer for 10s")
    cluster.faults.delay("app", by=10)
    run = blames(ciwait("service/web", URL, "--http=/", "--timeout=12s"), 3, "http-no-answer")
    assert "contact" not in run.log


def test_a_wrong_status_fails_after_the_grace(ciwait, cluster, web):
    cluster.app = lambda get: says(404, "no route for /checkout")
    run = ciwait("service/web", "--http=/checkout", within=70)
    blames(run, 1, "http-status", "http://web:80/checkout", "404 Not Found", "no route for")
    assert run.seconds == pytest.approx(60, abs=1.5)


def test_a_wrong_status_may_heal(ciwait, cluster, web):
    until(cluster, 50, says(503), says())
    assert ciwait("deploy/web", "--http=/").finish(0).seconds == pytest.approx(50, abs=1.5)


@pytest.mark.parametrize("waits", [["service/web"], ["service/web", "deploy/web"]])
def test_the_grace_counts_from_the_end_of_the_rollout(ciwait, cluster, site, web, waits):
    site.apply(deployment("web", 3, image=V2, play=starts(after=30)))
    until(cluster, 100, says(404), says())
    ciwait(*waits, "--http=/new", within=120).finish(0)


def test_the_old_version_is_waited_out(ciwait, cluster, web):
    until(cluster, 10, says(body="v1"), says(body="v2"))
    run = ciwait("service/web", "--http={contains: v2}").finish(0)
    assert run.seconds == pytest.approx(10.5, abs=0.6)


@pytest.mark.parametrize("target", ["service/web", URL])
def test_an_old_pods_answer_does_not_count(ciwait, cluster, site, web, target):
    site.apply(deployment("web", 3, image=V2, play=starts(after=5)))
    until(cluster, 14, says(), says(500))
    waits = ["deployment/web", {"resource": target, "http": "/", "grace": 5, "timeout": 30}]
    run = ciwait(waits=waits)
    blames(run, 3 if target == URL else 1, "http-status")


def test_old_pods_behind_a_service_do_not_pass_it_alone(ciwait, site, web):
    site.apply(deployment("web", 3, image=V2, play=starts(after=600)))
    run = ciwait("service/web", "--http=/", "--timeout=30s")
    blames(run, 3, "version-not-arrived", "Deployment/web has not rolled out")


def test_a_service_alone_is_asked_again_once_its_old_pods_are_gone(ciwait, cluster, site, web):
    site.apply(deployment("web", 3, image=V2, play=starts(after=5)))
    until(cluster, 14, says(), says(500))
    blames(ciwait("service/web", "--http=/", "--grace=5s"), 1, "http-status")


def test_a_short_timeout_does_not_fail_a_right_answer(ciwait, cluster, site, web):
    site.apply(deployment("web", 3, image=V2, play=starts(after=5)))
    run = ciwait(waits=["deployment/web", {"resource": URL, "timeout": 5}]).finish(0)
    assert run.reads[-1].at > 15
    assert len(asked(run)) == 2


@pytest.mark.parametrize("target", ["service/web", URL])
def test_a_crash_is_not_put_off_for_a_check_that_depends_on_it(ciwait, cluster, site, target):
    cluster.app = lambda get: says(502)
    site.apply(deployment("web", play=crashes(log="no table")))
    site.apply(service())
    run = ciwait(waits=["deployment/web", {"resource": target, "http": "/"}])
    blames(run, 1, "crash-loop")


def test_an_app_that_does_not_listen_yet_may_be_what_a_crash_needs(ciwait, cluster, site, web):
    until(cluster, 90, says(0, problem="connection refused"), says())
    site.apply(deployment("api", play=crashes(until=lambda: cluster.timeline.now > 90)))
    ciwait(waits=["deploy/api", {"resource": "deploy/web", "http": "/"}], within=200).finish(0)


def test_keep_going_does_not_wait_for_a_rollout_that_has_failed(ciwait, site, web):
    site.apply(deployment("api", play=crashes()))
    run = ciwait("deploy/api", URL, "--keep-going").finish(1)
    assert run.waits[URL].status == "unfinished"


def test_a_pod_that_has_finished_cannot_answer(ciwait, pods):
    pods.succeed(pods.start(pods.create("once", restartPolicy="Never")))
    blames(ciwait("pod/once", "--http=/"), 1, "already-finished")


def test_a_url_never_fails_before_the_timeout(ciwait, cluster):
    until(cluster, 8, says(502), says())
    assert ciwait(URL).finish(0).seconds == pytest.approx(8.5, abs=0.6)
    cluster.app = lambda get: says(502, "Bad Gateway from the edge")
    run = ciwait(URL, "--timeout=100", within=110)
    blames(run, 3, "http-status", URL, "from the runner", "from the edge")
    assert "kubectl" not in run.log


def test_an_app_on_loopback_is_named(ciwait, cluster, web):
    cluster.app = lambda get: says(0, only_on_loopback=True)
    blames(ciwait("service/web", "--http=/", "--timeout=5"), 3, "http-no-answer", "127.0.0.1 only")


def test_each_pod_must_answer(ciwait, cluster, web):
    bad = cluster.stored("Pod")[1]["metadata"]["name"]
    cluster.app = lambda get: says(500 if get.route.pod == bad else 200)
    blames(ciwait("deploy/web", "--http=/", "--grace=1"), 1, "http-status", f"Pod/{bad}: GET /")


def test_many_pods_are_sampled_and_few_asked_at_once(ciwait, cluster, site):
    cluster.app = lambda get: says()
    cluster.faults.delay("app", by=1)
    for name in "abc":
        site.apply(deployment(name, 12, play="settled"))
    run = ciwait("deployments", "--http=/").finish(0)
    starts = [made.at for made in run.reads if isinstance(made.read, QuestionRead)]
    assert len(set(asked(run))) == 30
    assert sum(at < 1 for at in starts) == MOST_AT_ONCE
    assert "asked 30 of 36 pods" in run.wait.notes


@pytest.mark.parametrize("target", ["service/web", URL])
def test_stable_for_keeps_asking(ciwait, cluster, web, target):
    cluster.app = lambda get: says(500 if 5 < cluster.timeline.now < 7 else 200)
    assert 17 < ciwait(target, "--http=/", "--stable-for=10").finish(0).seconds < 19


@pytest.mark.parametrize(
    ("ports", "check", "url"),
    [
        (
            [{"port": 9090, "name": "metrics"}, {"port": 3000, "name": "http"}],
            "/",
            "http://web:3000/",
        ),
        ([{"port": 53, "protocol": "UDP"}, {"port": 9153}], "/", "http://web:9153/"),
        ([{"port": 443}], "/", "https://web:443/"),
        ([{"port": 1, "name": "a"}, {"port": 2, "name": "b"}], "{port: b}", "http://web:2/"),
    ],
)
def test_the_port_of_a_service(ciwait, site, web, ports, check, url):
    site.apply(service(*ports))
    assert asked(ciwait("service/web", f"--http={check}").finish(0))[0].url == url


def test_a_port_that_is_not_there_fails_at_once(ciwait, site, web):
    blames(ciwait("service/web", "--http={port: 8080}"), 1, "http-port", "no port 8080; it has 80")
    site.apply(deployment("mute", play="settled", containers=[container(probe=False)]))
    blames(ciwait("deploy/mute", "--http=/"), 1, "http-port", "say which to ask")


def test_a_denial_names_the_rights(ciwait, cluster, web):
    cluster.app = lambda get: says(0, problem="forbidden", denied=True)
    blames(ciwait("service/web", "--http=/"), 4, "forbidden", "services/proxy")


def test_secrets_stay_hidden_even_if_echoed(ciwait, cluster):
    cluster.app = lambda get: says(
        body=json.dumps({"got": str(get), "h": get.headers, "u": get.url})
    )
    check = {"headers": {"X-Key": "plum pudding"}, "jsonpath": ["{.h}", "{.u}=x"]}
    url = "https://ann:opensesame@shop.example.com/?api_key=quince"
    run = ciwait("--timeout=1", waits=[{"resource": url, "http": check}]).finish(3)
    assert ("Authorization", "Basic YW5uOm9wZW5zZXNhbWU=") in asked(run)[0].headers
    for secret in ("pudding", "opensesame", "YW5uOm9w", "quince"):
        assert secret not in everything(run)


def test_a_live_annotation_sends_no_request(ciwait, site, web):
    site.apply(service(metadata=annotated({"ciwait/http": "/admin"})["metadata"]))
    run = ciwait("service/web").finish(0)
    assert not asked(run)
    assert "ciwait/http is only read from a manifest" in run.log


def test_a_bare_flag_asks_only_what_serves_http(ciwait, cluster, site, web):
    redis = container(ports=[{"containerPort": 6379}], probe=False)
    site.apply(deployment("db", containers=[redis], play="settled"))
    site.apply(deployment("worker", probe=False, play="settled"))
    run = ciwait("--all", "--http=/").finish(0)
    assert {get.route.pod.partition("-")[0] for get in asked(run)} == {"web"}


@pytest.mark.parametrize("target", ["service/web", "deployment/web"])
def test_a_failed_smoke_test_shows_the_pods_log(ciwait, cluster, site, web, target):
    cluster.app = lambda get: says(500)
    for pod in site.running():
        site.pods.log(pod, "KeyError: 'price'")
    blames(ciwait(target, "--http=/", "--grace=0"), 1, "http-status", "500", "KeyError: 'price'")
