"""A liveness probe must be shown to pass, and one that is proven costs no time."""

import pytest

from ciwait.model.errors import ApiError
from tests.support.deploys import ONCE, SET, V2, blames, remarks
from tests.support.manifests import container, deployment, stateful_set
from tests.support.virtual.commands import deploying
from tests.support.virtual.scripts import script, starts

FAILED = "Liveness probe failed: dial tcp 10.0.0.7:9090: connect: connection refused"
LIKE_READINESS = {"httpGet": {"path": "/healthz", "port": 8080}, "initialDelaySeconds": 30}
OF_ITS_OWN = {"httpGet": {"path": "/live", "port": 9090}, "initialDelaySeconds": 30}


def web(probe, *args, build=deployment, image="app:1", play=None, **options):
    made = container(image=image, livenessProbe=probe)
    return build("web", *args, containers=[made], play=play or starts(), **options)


@script
def is_killed(pods, pod, delay=30, told=True, noise=0):
    """Its probe fails at the default period. Events that are not `told` are rate-limited."""
    while True:
        pods.ready(pod)
        for _ in range(noise):
            pods.event(pod, "Unhealthy", "Readiness probe failed: 503", container="app")
        yield delay - 2
        for _ in range(3):
            yield 10
            if told:
                pods.event(pod, "Unhealthy", FAILED, container="app")
        if told:
            killing = "Container app failed liveness probe, will be restarted"
            pods.event(pod, "Killing", killing, type="Normal", container="app")
        yield 1
        pods.crash(pod, code=143)
        yield 1


@pytest.mark.parametrize("delay", [30, 60])
@pytest.mark.parametrize("gate", [("deploy/web",), SET])
def test_a_new_probe_with_the_wrong_port_never_passes(ciwait, site, delay, gate):
    site.settled(containers=[container(livenessProbe=LIKE_READINESS)])
    site.apply(web(OF_ITS_OWN | {"initialDelaySeconds": delay}, play=is_killed(delay=delay)))
    blames(ciwait(*gate, "--failures-allowed=0", within=100), 1, "liveness-probe", "9090")


def test_nor_when_its_events_are_rate_limited(ciwait, site):
    site.apply(web(OF_ITS_OWN, play=is_killed(told=False, noise=25)))
    ciwait("deploy/web", within=301).finish(1)


def test_a_new_probe_that_passes_costs_its_first_check(ciwait, site):
    site.apply(web(OF_ITS_OWN))
    assert 42 <= ciwait("deploy/web").finish(0).seconds < 45


@pytest.mark.parametrize(
    "probe", [LIKE_READINESS, {"tcpSocket": {"port": 8080}, "initialDelaySeconds": 30}]
)
def test_one_that_the_readiness_probe_proves_costs_nothing(ciwait, site, probe):
    site.apply(web(probe, play=starts(ready_after=8)))
    assert ciwait("deploy/web").finish(0).seconds < 8.5


@pytest.mark.parametrize(
    ("build", "gate"),
    [(deployment, ["deploy/web"]), (deployment, SET), (stateful_set, ["sts/web"])],
)
def test_nor_does_one_that_the_last_revision_survived(ciwait, site, build, gate):
    site.settled(build, "web", 2, containers=[container(livenessProbe=OF_ITS_OWN)])
    site.apply(web(OF_ITS_OWN, 2, build=build, image=V2, play=starts(ready_after=8)))
    assert ciwait(*gate).finish(0).seconds < 16.5


@script
def refuses_at_first(pods, pod):
    pods.start(pod)
    yield 2
    pods.event(pod, "Unhealthy", FAILED, container="app")
    yield 10
    pods.ready(pod)


@pytest.mark.parametrize(("request_", "passes_at"), [(LIKE_READINESS, 12), (OF_ITS_OWN, 33)])
def test_a_failure_while_starting_holds_only_an_unproven_probe(ciwait, site, request_, passes_at):
    site.apply(web({"httpGet": request_["httpGet"]}, play=refuses_at_first()))
    assert round(ciwait("deploy/web").finish(0).seconds) == passes_at


@pytest.mark.parametrize("age", [5, 50, 110])
def test_a_revision_that_is_being_killed_by_it_proves_nothing(ciwait, cluster, site, age):
    site.apply(web(OF_ITS_OWN, play=is_killed(), linger=30))
    cluster.sleep(age)
    site.apply(web(OF_ITS_OWN, image=V2, play=is_killed()))
    blames(ciwait("deploy/web", "--failures-allowed=0", within=100), 1, "liveness-probe")


def test_one_that_is_not_due_for_minutes_gets_a_note(ciwait, site):
    site.apply(web(OF_ITS_OWN | {"initialDelaySeconds": 300}))
    run = ciwait("deploy/web").finish(0)
    assert run.seconds < 7
    assert "not due until 5m after its start" in remarks(run, "notes")


def test_the_timeout_ends_the_hold_with_a_pass_and_a_note(ciwait, site):
    site.apply(web(OF_ITS_OWN))
    run = ciwait("deploy/web", "--timeout=20s").finish(0)
    assert "no time to make sure that its liveness probe passes" in remarks(run, "notes")


@pytest.mark.parametrize("flag", [ONCE, "--timeout=20s"])
@pytest.mark.parametrize("trouble", ["slow", "throttled"])
@pytest.mark.parametrize(("failures", "code"), [(2, 3), (0, 0)])
def test_slow_events_are_waited_for(ciwait, cluster, site, trouble, flag, failures, code):
    site.settled(containers=[container(livenessProbe=LIKE_READINESS)])
    for _ in range(failures):
        site.pods.event(site.running()[0], "Unhealthy", FAILED, container="app")
    if trouble == "slow":
        cluster.faults.delay("Event", by=4)
    else:
        cluster.faults.fail("Event", error=ApiError(429, "too many requests"))
        cluster.after(5, cluster.faults.heal)
    ciwait("deploy/web", flag).finish(code)


def test_events_that_never_answer_hold_for_as_long_as_a_kill_takes(ciwait, cluster, site):
    site.settled(containers=[container(livenessProbe=LIKE_READINESS)])
    cluster.faults.fail("Event", error=ApiError(429, "too many requests"))
    run = ciwait("deploy/web", within=90).finish(0)
    assert run.seconds > 60
    assert "events cannot be read just now" in run.log


def test_denied_events_do_not_hold_a_proven_probe(ciwait, cluster, site):
    site.settled(containers=[container(livenessProbe=LIKE_READINESS)])
    cluster.faults.deny("Event")
    assert ciwait("deploy/web").finish(0).seconds < 1


def test_a_long_command_does_not_use_up_the_time_for_proof(ciwait, site):
    def slow_deploy():
        yield 400
        site.apply(web(OF_ITS_OWN, play=is_killed()))

    run = ciwait("--failures-allowed=0", command=deploying(slow_deploy), within=500)
    blames(run, 1, "liveness-probe")


def test_a_kubelet_that_reports_late_gets_longer_to_report_a_failure(ciwait, cluster, site, pods):
    pod = site.launch(deployment("web", containers=[container(livenessProbe=OF_ITS_OWN)]))
    cluster.at(12, pods.start, pod, ready=True, age=10)
    cluster.at(50, pods.event, pod, "Unhealthy", FAILED, container="app")
    assert "its liveness probe has failed" in ciwait("deploy/web", "--timeout=55s").finish(3).log


@pytest.mark.parametrize(("age", "code"), [(0, 0), (6, 1)])
def test_a_failure_that_is_reported_late_gets_longer_to_be_followed_by_a_kill(
    ciwait, cluster, site, pods, age, code
):
    probe = OF_ITS_OWN | {"periodSeconds": 2}
    pod = site.launch(deployment("web", containers=[container(livenessProbe=probe)], play="ready"))
    cluster.at(29 + age, pods.event, pod, "Unhealthy", FAILED, container="app", age=age)
    cluster.at(48, pods.crash, pod, code=143)
    ciwait("deploy/web", "--failures-allowed=0").finish(code)


def test_a_release_proves_the_probe_on_its_own_pods(ciwait, site):
    site.settled(deployment, "web", 2, containers=[container(livenessProbe=OF_ITS_OWN)])

    def steps():
        site.apply(web(OF_ITS_OWN, 2, image=V2, play=starts(ready_after=8)))
        yield 0

    assert 42 <= ciwait(command=deploying(steps)).finish(0).seconds < 45
