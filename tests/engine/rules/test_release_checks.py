"""Ready, but does it work? Worse than before is red, odd is a warning, as before is silent."""

import itertools
import string
from math import inf

import pytest

from tests.support.deploys import V1, V2, blames, documents, remarks
from tests.support.manifests import config_map, container, deployment, resource
from tests.support.virtual.commands import applying
from tests.support.virtual.scripts import crashes, script, starts

LONG = 250
NO_DATABASE = (
    "ERROR request {n} failed",
    "Traceback (most recent call last):",
    '  File "/app/api.py", line 7, in get',
    "OSError: cannot resolve host dbb",
)


@script
def serves(pods, pod, log=(), every=2, begins=lambda: True, stops_after=inf, starts_in=1):
    pods.hold(pod, "ContainerCreating")
    yield starts_in
    pods.ready(pod)
    for n in itertools.count():
        if begins() and n * every < stops_after:
            pods.log(pod, *(line.format(n=n) for line in log))
        yield every


def web(image=V2, play=None, name="web", **fields):
    ports = [{"containerPort": 8080}]
    app = container(image=image, ports=ports, **fields.pop("app", {}))
    return deployment(name, containers=[app], play=play or serves(), **fields)


def service(target=8080, name="web", **spec):
    spec = {"selector": {"app": name}, "ports": [{"port": 80, "targetPort": target}], **spec}
    return resource("v1", "Service", name, spec=spec)


@pytest.fixture
def deploy(ciwait, cluster, site):
    def run(*objects, before=(), deleted=(), flags=()):
        for obj in before:
            site.apply(obj)
        cluster.sleep(120)
        cluster.deployed_at = cluster.timeline.now
        command = applying(site, *objects, deleted=deleted, then=0.5)
        return ciwait(*flags, command=command, within=LONG)

    cluster.deployed_at = inf
    return run


def warnings(run):
    return remarks(run.finish(0), "warnings")


def test_a_good_release_passes_30_seconds_after_its_first_pod_started(deploy):
    run = deploy(web(), before=[web(V1), service()])
    assert (warnings(run), round(run.seconds)) == ("", 31)


def test_a_new_error_that_keeps_coming_is_red_with_its_exception_and_what_changed(deploy):
    run = deploy(web(play=serves(log=NO_DATABASE)), before=[web(V1)])
    facts = (*NO_DATABASE[1:], "times in", "the old pods never logged it", f"{V1} -> {V2}")
    blames(run, 1, "new-errors", *facts)


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        (
            ["ERROR order {n} from 10.0.0.{n} is late"],
            ["ERROR order a{n}f from 10.9.{n}.1 is late"],
            "",
        ),
        (["ERROR no basket for user ann"], ["ERROR no basket for user bob"], ""),
        (["ERROR cache miss {n}"], ["ERROR lookup found nothing for {n}"], "came as often before"),
    ],
    ids=["other ids", "other word", "reworded"],
)
def test_an_error_that_the_old_pods_had_is_not_red(deploy, old, new, warning):
    said = warnings(deploy(web(play=serves(log=new)), before=[web(V1, serves(log=old))]))
    assert warning in said if warning else said == ""


def test_a_noisy_app_cannot_hide_another_error(deploy):
    noise = ["ERROR cache miss {n}"] * 5
    run = deploy(web(play=serves(log=[*noise, *NO_DATABASE])), before=[web(V1, serves(log=noise))])
    blames(run, 1, "new-errors", "cannot resolve host dbb")


def test_errors_at_start_up_are_a_warning(deploy):
    run = deploy(web(play=serves(log=NO_DATABASE, stops_after=6)), before=[web(V1)])
    assert "did not keep coming" in warnings(run)


def test_a_first_install_that_logs_errors_gets_a_warning(deploy):
    assert "no earlier log" in warnings(deploy(web(play=serves(log=NO_DATABASE))))


def test_a_rare_error_is_not_new_because_a_short_tail_lacks_it(deploy, cluster):
    cluster.lines_kept = 50
    chatty = serves(log=["INFO request {n}"] * 20, every=1)
    run = deploy(web(play=serves(log=["ERROR timeout"], every=8)), before=[web(V1, chatty)])
    assert "too short" in warnings(run)


def test_an_outage_that_hits_the_old_pods_too_is_not_the_releases(deploy, cluster):
    failing = since_the_deploy(cluster, *NO_DATABASE)
    new = web(play=serves(log=NO_DATABASE, starts_in=5))
    assert warnings(deploy(new, before=[web(V1, failing)])) == ""


@pytest.mark.parametrize("flag", ["--ignore-errors=host db+", "--fail-mode=ignore", "--logs=none"])
def test_a_known_error_can_be_accepted(deploy, flag):
    deploy(web(play=serves(log=NO_DATABASE)), before=[web(V1)], flags=[flag]).finish(0)


def test_a_role_that_may_not_look_gets_a_verdict_and_is_told(deploy, cluster):
    cluster.faults.deny("logs")
    cluster.listens = lambda route: (None, None, "it needs `get` on pods/portforward")
    notes = remarks(deploy(web(), before=[web(V1), service()]).finish(0), "notes")
    assert "pods/log" in notes
    assert "pods/portforward" in notes


@pytest.mark.parametrize("reason", ["Error", "OOMKilled"])
def test_an_app_that_dies_a_while_after_each_start_is_red(deploy, reason):
    run = deploy(web(play=crashes(after=18, ready=True, reason=reason)), before=[web(V1)])
    assert (run.code, run.seconds < 60) == (1, True)


def test_one_death_is_a_hiccup(deploy, cluster):
    once = crashes(
        after=18, ready=True, until=lambda: cluster.timeline.now > cluster.deployed_at + 5
    )
    assert deploy(web(play=once), before=[web(V1)]).finish(0).seconds > 45


def new_pods_only(cluster, site, state):
    def listens(route):
        is_new = route.pod in [pod["metadata"]["name"] for pod in site.running(V2)]
        return state() if is_new else (True, True)

    cluster.listens = listens


@pytest.mark.parametrize(
    ("state", "said"), [((False, False), "does not listen"), ((True, False), "only on 127.0.0.1")]
)
def test_a_port_that_the_old_pods_served_is_red(deploy, cluster, site, state, said):
    new_pods_only(cluster, site, lambda: state)
    run = deploy(web(play=starts(after=1)), before=[web(V1), service()])
    blames(run, 1, "not-listening", said, "Service/web", "the old pods accepted")


def test_an_app_that_listens_late_passes_with_a_warning(deploy, cluster, site):
    new_pods_only(cluster, site, lambda: [cluster.timeline.now > cluster.deployed_at + 40] * 2)
    run = deploy(web(play=starts(after=1)), before=[web(V1), service()])
    assert "Ready before it listened" in warnings(run)


@pytest.mark.parametrize("again", [False, True])
def test_a_services_only_port_that_the_pod_contradicts_is_red(deploy, cluster, again):
    cluster.listens = lambda route: (route.pod_port == 8080, None)
    run = deploy(web(), service(80), before=[web(), service(80)] * again)
    blames(run, 1, "not-listening", "port 80", "it listens on 8080")


def test_a_workers_leftover_service_is_no_failure(deploy, cluster):
    cluster.listens = lambda route: (False, False)
    assert "does not listen" in warnings(deploy(web(V1), service()))
    assert warnings(deploy(web(play=starts(after=1)), service())) == ""


FROM_SECRET = {"env": [{"name": "A", "valueFrom": {"secretKeyRef": {"name": "db", "key": "pw"}}}]}


def secret(**data):
    return resource("v1", "Secret", "db", data=data)


def test_a_removed_secret_or_key_is_red_for_whoever_needs_it(deploy):
    before = [secret(pw="YQ=="), web(V1, app=FROM_SECRET)]
    run = deploy(secret(other="YQ=="), before=before)
    blames(run, 1, "cannot-restart", "Deployment/web", "the key pw of Secret/db")
    blames(deploy(deleted=before[:1]), 1, "cannot-restart", "Secret/db, which the deploy removed")


def test_a_changed_secret_that_restarts_nothing_is_a_warning(deploy):
    run = deploy(secret(pw="Yg=="), before=[secret(pw="YQ=="), web(V1, app=FROM_SECRET)])
    assert "started before Secret/db was last written" in warnings(run)
    assert "Deployment/web" in run.waits


def since_the_deploy(cluster, *log):
    return serves(log=log, begins=lambda: cluster.timeline.now > cluster.deployed_at + 1)


def test_a_rotated_password_that_an_app_keeps_is_red_and_names_the_secret(deploy, cluster):
    api = web(V1, since_the_deploy(cluster, "ERROR login refused"), app=FROM_SECRET)
    run = deploy(secret(pw="Yg=="), before=[secret(pw="YQ=="), api])
    blames(run, 1, "new-errors", "Secret/db was changed", "login refused")


@pytest.mark.parametrize(
    ("error", "code"), [("host not found in upstream api", 1), ("disk is full", 0)]
)
def test_a_stranger_is_blamed_only_for_the_service_that_went(deploy, cluster, error, code):
    proxy = web(V1, since_the_deploy(cluster, f"ERROR {error}"), name="proxy")
    run = deploy(before=[proxy, service(name="api")], deleted=[service(name="api")]).finish(code)
    assert error in run.log
    assert ("[caller-broken]" in run.log) is bool(code)


def test_a_caller_that_stops_being_ready_is_red(deploy, cluster, site):
    calls = {"env": [{"name": "URL", "value": "http://api:80"}]}
    cluster.after(123, lambda: site.pods.start(site.running()[0], ready=False))
    run = deploy(
        before=[web(V1, starts(), app=calls), service(name="api")], deleted=[service(name="api")]
    )
    blames(run, 1, "caller-broken", "Service/api")


def test_a_bystander_that_was_broken_before_fails_nothing(deploy):
    uses = {"envFrom": [{"configMapRef": {"name": "settings"}}]}
    before = [config_map("settings"), web(V1, crashes(), app=uses)]
    run = deploy(config_map("settings", data={"a": "2"}), before=before).finish(0)
    assert list(run.waits) == ["ConfigMap/settings", "command"]


def test_a_cron_job_with_an_invalid_image_is_red(deploy):
    spec = {"containers": [{"name": "app", "image": "shop/invoices:"}]}
    job = resource(
        "batch/v1",
        "CronJob",
        "invoices",
        spec={"jobTemplate": {"spec": {"template": {"spec": spec}}}},
    )
    blames(deploy(job), 1, "invalid-image-name", "shop/invoices:")


@pytest.mark.parametrize(("manager", "code"), [("kubectl", 1), ("helm", 0), ("keda", 0)])
def test_a_routed_workload_at_zero_is_red_unless_that_is_meant(ciwait, site, manager, code):
    writer = {"manager": manager, "fieldsV1": {"f:spec": {"f:replicas": {}}}}
    objects = web(replicas=0, metadata={"managedFields": [writer]}), service(type="NodePort")
    for obj in objects:
        site.apply(obj)
    run = ciwait("-f-", stdin=documents(*objects)).finish(code)
    assert ("has no replicas" in run.log) is (manager != "keda")


def test_recreate_gets_a_warning_with_the_seconds(deploy):
    recreate = {"spec": {"strategy": {"type": "Recreate"}}, "linger": 1}
    run = deploy(web(play=starts(after=9), **recreate), before=[web(V1, **recreate), service()])
    assert "Service/web had no ready pod for 10s, since its strategy is Recreate" in warnings(run)


def test_a_pod_that_goes_at_once_has_its_log_read_before_anything_slower(deploy, cluster):
    recreate = {"spec": {"strategy": {"type": "Recreate"}}, "linger": 0.8}
    cluster.faults.delay("Service", "ReplicaSet", "Event", by=2)
    run = deploy(web(play=serves(log=NO_DATABASE), **recreate), before=[web(V1, **recreate)])
    blames(run, 1, "new-errors", "the old pods never logged it")


def test_a_wait_on_a_named_object_takes_no_longer(ciwait, site):
    site.apply(web(play=serves(log=NO_DATABASE)))
    assert ciwait("deploy/web").finish(0).seconds < 7.1


@pytest.mark.parametrize(("log", "code"), [(["ERROR upstream timed out"], 1), ([], 0)])
def test_a_caller_of_a_removed_service_gets_time_to_time_out(deploy, cluster, log, code):
    late = serves(log=log, begins=lambda: cluster.timeline.now > cluster.deployed_at + 60)
    proxy = web(V1, late, name="proxy", app={"envFrom": [{"configMapRef": {"name": "site"}}]})
    before = [config_map("site", data={"conf": "proxy_pass http://api;"}), proxy]
    run = deploy(before=[*before, service(name="api")], deleted=[service(name="api")]).finish(code)
    assert "Service/api, which the deploy" in run.log


@script
def fails_for_each_user(pods, pod, words):
    pods.hold(pod, "ContainerCreating")
    yield 1
    pods.ready(pod)
    for letters in itertools.product(string.ascii_lowercase, repeat=2):
        pods.log(pod, f"ERROR {words} for user {''.join(letters)}")
        yield 1


def test_a_reworded_error_is_not_red_though_each_line_names_another_user(deploy):
    old = web(V1, fails_for_each_user(words="no stock"))
    run = deploy(web(play=fails_for_each_user(words="nothing left to sell")), before=[old])
    assert "came as often before" in warnings(run)
