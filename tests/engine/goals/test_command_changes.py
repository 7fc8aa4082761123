"""`ciwait run` with no waits given: what the command changed, and nothing else."""

from functools import partial

import pytest

from tests.support.deploys import V2, annotated, blames, owned_by, remarks, statuses
from tests.support.manifests import conditions, crd, custom, deployment, job, pod, resource
from tests.support.virtual.commands import deploying
from tests.support.virtual.objects import merged
from tests.support.virtual.scripts import cannot_pull, completes, crashes, starts

LOG = "fatal: PAYMENTS_URL is empty"
HOOK = annotated({"helm.sh/hook": "pre-upgrade"})
OF_SHOP = annotated({"meta.helm.sh/release-name": "shop"})
LONG = 200


def applying(site, *objects, then=0):
    def steps():
        for obj in objects:
            site.apply(obj)
        yield then

    return deploying(steps)


def broken(name="web", **options):
    return deployment(name, image=V2, play=crashes(log=LOG), **options)


def fixed(name="web", **options):
    return deployment(name, image="registry.example/app:3", play=starts(after=2), **options)


def test_a_change_that_crashes_fails_with_the_log(ciwait, site):
    site.settled()
    run = blames(ciwait(command=applying(site, broken()), within=LONG), 1, "crash-loop", LOG)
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


def test_a_broken_neighbour_gets_a_warning_and_fails_nothing(ciwait, cluster, site):
    site.apply(broken("billing"))
    cluster.sleep(100)
    run = ciwait(command=applying(site, fixed(), then=100), within=LONG).finish(0)
    assert statuses(run) == {"Deployment/web": "passed", "command": "passed"}
    assert "Deployment/billing is not judged" in remarks(run, "warnings")


def test_a_neighbour_that_is_only_scaled_meanwhile_is_no_change(ciwait, site):
    site.apply(broken("billing"))
    run = ciwait(command=applying(site, fixed(), broken("billing", replicas=2))).finish(0)
    assert "Deployment/billing" not in run.waits


def test_a_selector_leaves_out_what_others_change_meanwhile(ciwait, site):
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
    assert "all that is there is judged" in remarks(run, "warnings")


def test_the_unchanged_rest_of_a_helm_release_is_judged_with_it(ciwait, site):
    site.apply(broken(**OF_SHOP))
    run = ciwait(command=applying(site, fixed("worker", **OF_SHOP)), within=LONG)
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
    assert set(run.waits) == {"Job/migrate", "Deployment/web", "command"}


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


def test_a_kind_that_may_not_be_read_is_said_and_done_without(ciwait, cluster, site):
    cluster.faults.deny("DaemonSet", "Secret")
    run = ciwait(command=applying(site, fixed())).finish(0)
    assert "daemonsets" in remarks(run, "warnings")
    assert "secrets" not in run.log


def test_a_failed_job_that_the_fix_removes_does_not_count(ciwait, cluster, site):
    old = site.apply(job("migrate-1", play=crashes(), **OF_SHOP))
    cluster.sleep(5)

    def steps():
        site.apply(job("migrate-2", play=completes(), **OF_SHOP))
        cluster.delete(old)
        yield 1

    assert list(ciwait(command=deploying(steps)).finish(0).waits) == ["Job/migrate-2", "command"]


@pytest.mark.parametrize(("lasts", "code"), [(20, 0), (5, 3)], ids=["meanwhile", "afterwards"])
def test_only_the_command_may_delete_what_is_still_starting(ciwait, cluster, site, lasts, code):
    def steps():
        site.apply(fixed())
        cluster.after(10, cluster.delete, site.apply(deployment("tunnel", play=starts(after=60))))
        yield lasts

    ciwait(command=deploying(steps), within=LONG).finish(code)


def test_what_a_controller_owns_is_left_to_it(ciwait, site):
    owner = site.apply(resource("v1", "ConfigMap", "owner"))
    run = ciwait(command=applying(site, fixed(), broken("theirs", **owned_by(owner))))
    assert list(run.finish(0).waits) == ["Deployment/web", "command"]


def test_a_changed_targets_canary_is_waited_for(ciwait, cluster, site):
    definition = cluster.apply(crd("Canary", "flagger.app"))
    target = {"targetRef": {"kind": "Deployment", "name": "web"}}
    canary = site.apply(custom(definition, "web", spec=target))
    cluster.replace_status(canary, {"phase": "Progressing"})
    cluster.after(30, cluster.replace_status, canary, {"phase": "Failed"} | conditions())
    run = ciwait(command=applying(site, fixed())).finish(1)
    assert statuses(run)["Canary/web"] == "failed"


def test_a_command_that_deploys_elsewhere_is_not_green(ciwait, site):
    site.apply(resource("v1", "Service", "kubernetes", spec={}))
    run = ciwait(command=applying(site), within=LONG).finish(3)
    assert "if it deploys elsewhere, pass -n" in run.log


def test_the_namespace_is_the_one_that_the_command_names(ciwait, cluster):
    other = cluster.create_namespace()

    def steps():
        cluster.apply(broken(), other)
        yield 0

    run = ciwait(command=deploying(steps, "upgrade", "-n", other, program="helm"), within=LONG)
    blames(run, 1, "crash-loop", LOG)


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
    site.settled()
    run = ciwait(command=expiring(cluster, site, fixed()), within=LONG).finish(0)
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
    run = ciwait(command=command, within=400)
    assert statuses(run.finish(timeout=400))["Rollout/shop"] != "passed"
