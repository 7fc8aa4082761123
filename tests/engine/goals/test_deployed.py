"""`ciwait run` and `--since`: what was deployed, and nothing else."""

from functools import partial

import pytest

from tests.support.deploys import V2, annotated, blames, owned_by, remarks, statuses
from tests.support.manifests import (
    conditions,
    config_map,
    crd,
    custom,
    deployment,
    job,
    pod,
    resource,
)
from tests.support.virtual.apps import says
from tests.support.virtual.cluster import VirtualCluster
from tests.support.virtual.commands import applying, deploying
from tests.support.virtual.objects import merged
from tests.support.virtual.scripts import cannot_pull, completes, crashes, starts

LOG = "fatal: PAYMENTS_URL is empty"
HOOK = annotated({"helm.sh/hook": "pre-upgrade"})
OF_SHOP = annotated({"meta.helm.sh/release-name": "shop"})
LONG = 200
RECORDED_OR_OBSERVED = pytest.mark.parametrize("by", [None, "Terraform"])


def broken(name="web", **options):
    return deployment(name, image=V2, play=crashes(log=LOG), **options)


def fixed(name="web", **options):
    return deployment(name, image="registry.example/app:3", play=starts(after=2), **options)


@RECORDED_OR_OBSERVED
@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_change_that_crashes_fails_with_the_log(ciwait, cluster, site, by, elsewhere):
    site.settled(name="healthy")
    place = {"metadata": {"namespace": cluster.create_namespace()}} if elsewhere else {}
    run = ciwait(command=applying(site, merged(broken(), place), by=by), within=LONG)
    blames(run, 1, "crash-loop", LOG)
    assert statuses(run) == {"Deployment/web": "failed", "command": "passed"}


def test_a_change_that_the_watch_has_not_brought_yet_is_not_missed(ciwait, cluster, site):
    site.settled()
    site.settled(name="worker")

    def steps():
        site.apply(fixed("worker"))
        yield 20
        cluster.faults.freeze()
        site.apply(broken())

    blames(ciwait(command=deploying(steps), within=LONG), 1, "crash-loop", LOG)


@RECORDED_OR_OBSERVED
def test_a_broken_neighbour_fails_nothing(ciwait, cluster, site, by):
    site.apply(broken("billing"))
    cluster.sleep(100)
    run = ciwait(command=applying(site, fixed(), then=100, by=by), within=LONG).finish(0)
    assert statuses(run) == {"Deployment/web": "passed", "command": "passed"}


@pytest.mark.parametrize("manager", ["kubectl", "helm", "argocd-controller", "some-operator"])
def test_what_another_team_deploys_meanwhile_is_not_blamed(ciwait, cluster, site, manager):
    def steps():
        with cluster.used_by(manager, []):
            site.apply(broken("billing"))
        yield 5
        site.apply(fixed())
        yield 100

    run = ciwait("--interrupt", command=deploying(steps), within=LONG).finish(0)
    assert (list(run.waits), run.deploy.signals) == (["Deployment/web", "command"], [])


def test_an_observed_change_interrupts_nothing(ciwait, site):
    command = applying(site, broken(), then=100, by="Terraform")
    assert not ciwait("--interrupt", command=command, within=LONG).finish(1).deploy.signals


def test_a_selector_narrows_the_release(ciwait, site):
    command = applying(site, fixed(), broken("billing"))
    assert list(ciwait("-lapp=web", command=command).finish(0).waits) == [
        "Deployment/web",
        "command",
    ]


def test_a_fix_passes_though_the_old_version_crashes_until_it_comes(ciwait, cluster, site):
    site.apply(broken())

    def steps():
        yield 150
        site.apply(fixed())

    run = ciwait("--interrupt", command=deploying(steps), within=LONG).finish(0)
    assert not run.deploy.signals


@pytest.mark.parametrize("again", [None, HOOK, {}], ids=["alone", "hook", "job"])
def test_a_broken_deploy_is_still_red_the_second_time(ciwait, cluster, site, again):
    site.apply(broken())
    seed = site.apply(job("seed", play=completes(), **(again or {})))
    cluster.sleep(5)

    def steps():
        site.apply(broken())
        if again is not None:
            cluster.delete(seed)
            site.apply(job("seed", play=completes(), **again))
        yield 2

    run = blames(ciwait(command=deploying(steps), within=LONG), 1, "crash-loop", LOG)
    assert "this deploy did not change it" in run.log
    assert "`--skip deployment/web`" in run.log


def test_the_unchanged_rest_of_a_helm_release_is_judged_with_it(ciwait, site):
    site.apply(broken(**OF_SHOP))
    run = ciwait(command=applying(site, fixed("worker", **OF_SHOP), by="werf"), within=LONG)
    blames(run, 1, "crash-loop", LOG)


def test_a_broken_deploy_is_still_red_when_its_job_has_a_new_name(ciwait, cluster, site):
    site.apply(broken())
    site.apply(job("seed-1", play=completes()))
    cluster.sleep(5)
    again = applying(site, broken(), job("seed-2", play=completes()))
    blames(ciwait(command=again, within=LONG), 1, "crash-loop", LOG)


def test_a_new_job_is_a_change_of_its_own(ciwait, site):
    site.apply(broken("billing"))
    site.apply(job("report", image=V2, play=completes()))
    run = ciwait(command=applying(site, job("seed", play=completes()))).finish(0)
    assert list(run.waits) == ["Job/seed", "command"]


def test_the_previous_releases_failed_hook_does_not_count(ciwait, cluster, site):
    site.settled()
    site.apply(job("migrate-1", play=crashes(), **HOOK))
    old = site.apply(job("migrate", play=crashes(), **HOOK))
    cluster.sleep(5)

    def steps():
        yield 3
        cluster.delete(old)
        site.apply(job("migrate", play=completes(), **HOOK))
        yield 3

    run = ciwait(command=deploying(steps)).finish(0)
    assert set(run.waits) == {"Job/migrate", "command"}


@pytest.mark.parametrize("build", [job, partial(pod, restartPolicy="Never")], ids=["job", "pod"])
def test_a_failed_hook_that_helm_deletes_leads_with_its_log(ciwait, cluster, site, build):
    site.settled()

    def steps():
        hook = site.apply(merged(build("migrate", play=crashes(log="no column price")), HOOK))
        yield 1.5
        for each in (hook, *site.pods.matching("app=migrate")):
            if cluster.find(each):
                cluster.delete(each)
        yield 2
        return 1

    run = ciwait(command=deploying(steps)).finish(1)
    assert run.log.index("| no column price") < run.log.index("error[command-failed]")


def test_a_hook_whose_end_is_not_seen_is_covered_by_the_exit_status(ciwait, cluster, site):
    def steps():
        hook = site.apply(job("migrate", play=starts(), **HOOK))
        yield 3
        cluster.delete(hook)
        site.apply(fixed())

    assert statuses(ciwait(command=deploying(steps)).finish(0))["Job/migrate"] == "skipped"


def test_a_first_install_that_helm_removes_again_is_explained(ciwait, cluster, site):
    def steps():
        web = site.apply(deployment("web", play=cannot_pull()))
        yield 5
        cluster.delete(web)
        yield 1
        return 1

    blames(ciwait(command=deploying(steps)), 1, "image-not-found", "registry.example/app:1")


@pytest.mark.parametrize("code", [0, 1])
def test_a_crash_that_the_command_rolls_back_fails_with_its_log(ciwait, site, code):
    site.settled()

    def steps():
        site.apply(broken())
        yield 8
        site.apply(deployment("web", play="settled"))
        yield 3
        return code

    blames(ciwait(command=deploying(steps)), 1, "rolled-back", LOG, V2)


def test_a_command_that_is_a_rollback_passes(ciwait, cluster, site):
    site.settled()
    site.apply(broken())
    cluster.sleep(5)
    ciwait(command=applying(site, deployment("web", play="settled"), then=5)).finish(0)


def test_a_template_that_only_stands_until_the_next_step_is_not_the_release(ciwait, site):
    site.settled()

    def steps():
        site.apply(deployment("web", image="registry.example/placeholder", play=cannot_pull()))
        yield 1
        site.apply(deployment("web", play="settled"))

    ciwait(command=deploying(steps)).finish(0)


@pytest.mark.parametrize("is_new", [True, False])
def test_a_service_that_misses_its_pods_fails_each_time(ciwait, site, is_new):
    site.settled()
    spec = {"selector": {"app": "wbe"}, "ports": [{"port": 80}], "type": "NodePort"}
    service = resource("v1", "Service", "web", spec=spec)
    if not is_new:
        site.apply(service)
    run = ciwait(command=applying(site, service), within=LONG).finish(1)
    assert statuses(run)["Service/web"] == "failed"


def test_a_member_that_may_not_be_read_is_no_pass(ciwait, cluster, site):
    cluster.faults.deny("Deployment")
    blames(ciwait(command=applying(site, config_map("settings"), fixed())), 4, "forbidden")


def test_a_kind_that_is_not_in_the_release_need_not_be_readable(ciwait, cluster, site):
    cluster.faults.deny("DaemonSet", "Secret")
    assert not remarks(ciwait(command=applying(site, fixed())).finish(0), "warnings")


def test_a_failed_job_that_the_fix_removes_does_not_count(ciwait, cluster, site):
    old = site.apply(job("migrate-1", play=crashes(), **OF_SHOP))
    cluster.sleep(5)

    def steps():
        site.apply(job("migrate-2", play=completes(), **OF_SHOP))
        cluster.delete(old)
        yield 1

    assert statuses(ciwait(command=deploying(steps)).finish(0))["Job/migrate-1"] == "skipped"


@pytest.mark.parametrize(("lasts", "code"), [(20, 0), (5, 3)], ids=["meanwhile", "afterwards"])
def test_only_the_command_may_delete_what_is_still_starting(ciwait, cluster, site, lasts, code):
    def steps():
        site.apply(fixed())
        cluster.after(10, cluster.delete, site.apply(deployment("tunnel", play=starts(after=60))))
        yield lasts

    ciwait(command=deploying(steps, by="Terraform"), within=LONG).finish(code)


def test_what_a_controller_owns_is_left_to_it(ciwait, site):
    owner = site.apply(resource("v1", "ConfigMap", "owner"))
    run = ciwait(command=applying(site, fixed(), broken("theirs", **owned_by(owner)), by="werf"))
    assert list(run.finish(0).waits) == ["Deployment/web", "command"]


def test_a_changed_targets_canary_is_waited_for(ciwait, cluster, site):
    definition = cluster.apply(crd("Canary", "flagger.app"))
    target = {"targetRef": {"kind": "Deployment", "name": "web"}}
    canary = site.apply(custom(definition, "web", spec=target))
    cluster.replace_status(canary, {"phase": "Progressing"})
    cluster.after(30, cluster.replace_status, canary, {"phase": "Failed"} | conditions())
    run = ciwait(command=applying(site, fixed())).finish(1)
    assert statuses(run)["Canary/web"] == "failed"


def test_a_command_that_changes_nothing_is_not_green_for_a_strangers_health(ciwait, site):
    site.settled()
    blames(ciwait(command=applying(site)), 1, "nothing-to-judge", "pass -n")


@pytest.mark.parametrize(("play", "code"), [("settled", 0), (crashes(), 1)])
def test_a_chosen_namespace_stands_in_for_a_release(ciwait, cluster, site, play, code):
    site.apply(deployment("web", play=play))
    site.apply(job("old", play=crashes()))
    cluster.sleep(5)
    run = ciwait("-n", site.namespace, command=applying(site), within=LONG).finish(code)
    assert list(run.waits) == ["Deployment/web", "command"]
    assert "the command changed nothing, so the workloads in" in run.log.splitlines()[-1]


def test_an_empty_namespace_or_selection_is_nothing_to_judge(ciwait, site):
    blames(ciwait("-n", site.namespace, command=applying(site)), 1, "nothing-to-judge")
    blames(ciwait("-lapp=api", command=applying(site, fixed())), 1, "nothing-to-judge", "-l")
    run = ciwait("--image=api:2", command=applying(site, fixed()))
    blames(run, 1, "nothing-to-judge", "--image")


def test_settings_or_deletions_alone_are_a_release(ciwait, cluster, site):
    old = site.apply(broken())

    def steps():
        cluster.delete(old)
        yield 1

    run = ciwait(command=applying(site, config_map("settings"))).finish(0)
    assert statuses(run) == {"ConfigMap/settings": "passed", "command": "passed"}
    run = ciwait(command=deploying(steps)).finish(0)
    assert run.waits["Deployment/web"].message == "deleted by the command"


def test_a_smoke_test_adds_to_the_release_unless_only_named(ciwait, cluster, site):
    cluster.app = lambda get: says()
    run = ciwait("http://shop.test/", command=applying(site, broken()), within=LONG)
    blames(run, 1, "crash-loop")
    run = ciwait("--only-named", "http://shop.test/", command=applying(site, broken())).finish(0)
    assert "Deployment/web" not in run.waits


def test_a_wait_with_no_namespace_is_about_what_was_deployed(ciwait, cluster):
    other = cluster.create_namespace()
    cluster.apply(config_map("there-before"), other)

    def steps():
        cluster.apply(fixed(), other)
        yield 0

    run = ciwait("deploy/web", "cm/there-before", command=deploying(steps, "-n", other)).finish(0)
    assert [wait.namespace for wait in run.waits.values()] == [other, other, None]


def test_each_cluster_is_judged_and_a_named_one_must_get_something(ciwait, cluster, site):
    ciwait.contexts["prod"] = prod = VirtualCluster(cluster.timeline)

    def steps():
        site.apply(fixed())
        prod.apply(broken())
        yield 0

    run = blames(ciwait(command=deploying(steps), within=LONG), 1, "crash-loop")
    assert {wait.context: wait.status for wait in run.waits.values()}["prod"] == "failed"
    run = ciwait("--context=prod", command=applying(site, fixed()))
    blames(run, 1, "wrong-context", "it went to context test")


def test_a_status_that_tells_nothing_is_not_verified_and_blocks_nothing(ciwait, cluster, site):
    widget = custom(cluster.apply(crd()), "one") | {"status": {"shards": 3}}
    run = ciwait(command=applying(site, widget)).finish(0)
    assert (run.waits["Widget/one"].message, round(run.seconds)) == ("not verified", 30)


@pytest.mark.parametrize("status", [conditions(Ready=True), {"phase": "Running"}, {"shards": 3}])
def test_a_custom_resource_fails_with_the_pods_that_it_owns(ciwait, cluster, site, status):
    definition = cluster.apply(crd())

    def steps():
        widget = site.apply(custom(definition, "one") | {"status": status})
        cluster.after(2, site.apply, broken("worker", **owned_by(widget)))
        yield 0

    blames(ciwait(command=deploying(steps), within=LONG), 1, "crash-loop", LOG)


@pytest.mark.parametrize("schema", ["anything", "named fields"])
def test_a_slow_operator_that_writes_no_status_is_judged_by_its_pods(ciwait, cluster, site, schema):
    cluster.status_schemas["Widget"] = schema
    definition = cluster.apply(crd(status=False))

    def steps():
        widget = site.apply(custom(definition, "one"))
        cluster.after(12, site.apply, broken("worker", **owned_by(widget)))
        yield 0

    blames(ciwait(command=deploying(steps), within=LONG), 1, "crash-loop", LOG)


def test_a_new_resource_that_nothing_answers_is_not_verified(ciwait, cluster, site):
    widget = custom(cluster.apply(crd(status=False)), "one")
    assert "not verified" in ciwait(command=applying(site, widget)).finish(0).log
    cluster.sleep(60)
    assert "not verified" not in ciwait(command=applying(site, widget)).finish(0).log


def test_a_kopf_handler_that_keeps_retrying_holds_the_release(ciwait, cluster, site):
    progress = '{"retries": 1, "success": false, "failure": false, "message": "backend is down"}'
    notes = annotated({"kopf.zalando.org/create": progress})
    widget = custom(cluster.apply(crd(status=False)), "one", **notes)
    run = ciwait("--timeout=1m", command=applying(site, widget), within=LONG)
    assert "handler create: backend is down" in run.finish(3).log


def test_since_judges_what_an_earlier_step_deployed(ciwait, cluster, site):
    with cluster.used_by("helm", []):
        site.apply(broken("last-week"))
        cluster.sleep(700)
        site.apply(fixed())
    cluster.sleep(20)
    assert list(ciwait("--since=10m").finish(0).waits) == ["Deployment/web"]
    blames(ciwait("--since=5s"), 1, "nothing-to-judge")


def test_since_does_not_take_the_deploys_own_pods_for_older_ones(ciwait, cluster, site):
    with cluster.used_by("helm", []):
        site.apply(broken())
    cluster.sleep(20)
    run = blames(ciwait("--since=10m", within=LONG), 1, "crash-loop")
    assert "did not change it" not in run.log


def test_a_named_object_is_not_excused_by_another_tools_annotation(ciwait, site):
    site.apply(broken(**annotated({"pulumi.com/skipAwait": "true"})))
    blames(ciwait("deploy/web", within=LONG), 1, "crash-loop")


def test_with_all_the_rest_is_judged_too(ciwait, site):
    site.apply(broken("billing"))
    run = ciwait("--all", command=applying(site, fixed()), within=LONG).finish(1)
    assert statuses(run)["Deployment/billing"] == "failed"


def expiring(cluster, site, *objects, meanwhile=lambda: None):
    """A command with credentials of its own, which outlives ciwait's token."""

    def steps():
        yield 5
        cluster.faults.expire_token()
        meanwhile()
        yield 30
        for obj in objects:
            site.apply(obj)

    return deploying(steps)


def test_a_token_that_expires_while_the_command_runs_fails_nothing(ciwait, cluster, site):
    cluster.after(10, cluster.faults.expire_token)
    run = ciwait(command=applying(site, fixed(), then=40), within=LONG).finish(0)
    assert statuses(run)["Deployment/web"] == "passed"


def test_a_change_that_an_expired_token_hides_is_never_green(ciwait, cluster, site):
    site.settled()

    def cut_one_watch():
        for watch in cluster.faults.watches:
            watch.broken |= watch.subject == "Deployment"

    command = expiring(
        cluster, site, broken(), job("seed", play=completes()), meanwhile=cut_one_watch
    )
    run = blames(ciwait(command=command, within=LONG), 4, "credentials", "the token expired")
    assert "is back" not in run.log


def test_a_rollout_is_still_gated_once_the_token_has_expired(ciwait, cluster, site):
    site.settled()
    definition = cluster.apply(crd("Rollout", "argoproj.io"))
    aborted = custom(definition, "shop") | {"status": {"phase": "Degraded", "abort": True}}
    command = expiring(cluster, site, aborted)
    blames(ciwait(command=command, within=400), 4, "credentials")
