"""Waiting for what was applied: manifests, --all, annotations, and Secrets."""

import base64
import json

import pytest

from tests.support import manifests
from tests.support.deploys import (
    V1,
    V2,
    WAITING,
    annotated,
    blames,
    documents,
    everything,
    remarks,
    statuses,
)
from tests.support.manifests import allow, config_map, deployment, job, resource

pytestmark = pytest.mark.full

MARKER = "planted-7f3a91"
ENCODED = base64.b64encode(MARKER.encode()).decode()


def piped(ciwait, *objects, args=(), **options):
    return ciwait.start("-f-", *args, stdin=documents(*objects), **options)


def hook(when, **more):
    return annotated({"helm.sh/hook": when, **more})


class TestManifests:
    def test_what_kubectl_apply_prints_is_waited_for(self, ciwait, site, cluster, pods):
        release = documents(deployment("web"), config_map("web"), job("seed", play="succeed"))
        applied = cluster.kubectl("apply", "-n", site.namespace, "-f-", "-oyaml", input=release)
        run = ciwait.start("-f-", "-n", "default", stdin=applied.stdout)
        run.wait_for(WAITING)
        run.keeps_waiting(0.5)
        pods.ready(site.running()[0])
        assert list(run.finish(0).outcomes.values()) == ["passed"] * 3

    def test_a_status_in_the_manifest_counts_for_nothing(self, ciwait, site):
        saved = site.settled()
        site.apply(deployment("web", image=V2))
        piped(ciwait, saved, args=["--timeout=0"]).finish(3)

    def test_hooks_that_an_install_does_not_run_are_dropped(self, ciwait, site):
        site.create(job("both", play="succeed"))
        dropped = [job(when, **hook(when)) for when in ("test", "pre-delete", "post-rollback")]
        run = piped(ciwait, *dropped, job("both", **hook("pre-upgrade,pre-rollback"))).finish(0)
        assert run.outcomes == {"Job/both": "passed"}

    @pytest.mark.parametrize(
        "gone",
        [
            job("seed", spec={"ttlSecondsAfterFinished": 0}),
            job("seed", **hook("pre-install", **{"helm.sh/hook-delete-policy": "hook-succeeded"})),
        ],
        ids=["ttl", "hook"],
    )
    def test_a_job_that_cleans_up_is_skipped_only_if_absent(self, ciwait, site, gone):
        run = piped(ciwait, gone).finish(0, timeout=20)
        assert run.outcomes == {"Job/seed": "skipped"}
        assert "result unknown" in remarks(run, "warnings")
        site.create(job("seed", play="fail"))
        blames(piped(ciwait, gone), 1, "job-failed")

    def test_any_other_absent_object_is_red(self, ciwait):
        blames(piped(ciwait, job("seed"), args=["--creation-timeout=0"]), 3, "not-found", "seed")

    def test_only_what_merely_has_to_exist_may_be_unreadable(self, ciwait, site, cluster):
        site.settled()
        role = cluster.kubeconfig_for(site.namespace, [allow("get list watch", "*", "apps")])
        service = resource("v1", "Service", "web")
        readable = deployment("web"), config_map("web"), service, resource("v1", "Secret", "web")
        run = piped(ciwait, *readable, kubeconfig=role).finish(0)
        assert list(run.outcomes.values()) == ["passed", "skipped", "skipped", "skipped"]
        assert remarks(run, "warnings")
        piped(ciwait, job("seed", spec={"ttlSecondsAfterFinished": 0}), kubeconfig=role).finish(4)

    def test_a_live_image_that_differs_is_a_warning(self, ciwait, site):
        site.settled()
        warnings = remarks(piped(ciwait, deployment("web", image=V2)).finish(0), "warnings")
        assert V1 in warnings
        assert V2 in warnings
        assert not remarks(piped(ciwait, deployment("web")).finish(0), "warnings")

    def test_a_definition_and_its_object_may_come_in_one_release(self, ciwait, site, cluster):
        definition = manifests.crd(status=False)
        widget = manifests.custom(definition, "one")
        run = piped(ciwait, definition, widget)
        run.wait_for(WAITING)
        cluster.install_crd(definition)
        site.create(widget)
        run.finish(0)

    def test_skip_takes_globs(self, ciwait, site):
        site.settled()
        release = deployment("web"), job("seed-1"), config_map("web")
        run = piped(ciwait, *release, args=["--skip=job/seed-*", "--skip=cm"]).finish(0)
        assert list(run.outcomes.values()) == ["passed", "skipped", "skipped"]


class TestAll:
    def test_it_takes_every_workload_but_a_cron_jobs_runs(self, ciwait, site, cluster):
        for build in (deployment, manifests.stateful_set, manifests.daemon_set):
            site.settled(build, build.__name__.replace("_", "-"))
        site.create(job("seed", play="succeed"))
        site.pods.create("bare")
        spec = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job("tick", play="fail")["spec"]}}
        site.create(resource("batch/v1", "CronJob", "tick", spec=spec))
        cluster.kubectl("create", "job", "tick-1", "--from=cronjob/tick", "-n", site.namespace)
        kinds = [wait["kind"] for wait in ciwait("--all").finish(0).report["waits"]]
        assert sorted(kinds) == ["DaemonSet", "Deployment", "Job", "StatefulSet"]
        ciwait("jobs").finish(0)

    def test_an_empty_namespace_is_no_pass(self, ciwait):
        ciwait("--all", "--creation-timeout=0").finish(3)

    def test_skip_and_the_annotation_leave_objects_out(self, ciwait, site):
        site.settled()
        site.create(job("seed-1", play="fail"))
        site.create(deployment("stuck", **annotated({"ciwait/skip": "true"})))
        run = ciwait("--all", "--skip=job/seed-*").finish(0)
        assert [name for name, how in statuses(run).items() if how != "skipped"] == [
            "Deployment/web"
        ]


class TestAnnotations:
    def test_a_waits_own_key_beats_an_annotation(self, ciwait, site):
        site.create(deployment("web", **annotated({"ciwait/state": "exists"})))
        ciwait("deploy/web").finish(0)
        ciwait("--timeout=0", waits={"resource": "deploy/web", "state": "ready"}).finish(3)

    @pytest.mark.parametrize(
        ("key", "value"),
        [("ciwait/timout", "1m"), ("ciwait/skip", "maybe"), ("werf.io/fail-mode", "Hope")],
    )
    def test_an_invalid_one_exits_2_though_the_object_is_ready(self, ciwait, site, key, value):
        site.settled(**annotated({key: value}))
        run = ciwait("deploy/web").finish(2)
        assert key in run.log
        assert "error" in run.outcomes.values()


class TestSecrets:
    @pytest.fixture
    def secret(self, site, cluster):
        """Applied by kubectl, which copies the content into an annotation."""
        secret = resource("v1", "Secret", "db", stringData={"password": MARKER})
        cluster.kubectl("apply", "-n", site.namespace, "-f-", input=json.dumps(secret))
        return secret

    @pytest.mark.parametrize(
        ("args", "code"),
        [
            (["-f-", "--output=json"], 0),
            (["secret/db", "--jsonpath={.data.password}"], 0),
            (["secret/db", "--jsonpath={.data.password}=other"], 3),
            (["secrets", "--jsonpath={.metadata.annotations}=other"], 3),
            (["secret/db", "--cel=int(data.password) == 1"], 3),
            (["secret/db", "--cel=data[data.password] == ''"], 3),
            (["secret/db", "--fail-on=jsonpath={.data.password}"], 1),
            (["secret/db", "--state=deleted"], 3),
            (["secret/dbb"], 3),
        ],
    )
    def test_their_content_reaches_no_output(self, ciwait, secret, args, code):
        run = ciwait(*args, "--timeout=0", stdin=documents(secret)).finish(code)
        assert MARKER not in everything(run)
        assert ENCODED not in everything(run)

    def test_only_their_metadata_crosses_the_network(self, ciwait, site, cluster, relay, secret):
        run = piped(
            ciwait, secret, kubeconfig=cluster.write_kubeconfig(namespace=site.namespace, via=relay)
        )
        run.finish(0)
        reads = [each for each in relay.requests if "/secrets" in each.path]
        assert reads
        for read in reads:
            accept = {key.lower(): value for key, value in read.headers.items()}["accept"]
            assert "as=PartialObjectMetadata" in accept.split(",")[0]


def test_ciwait_disable_skips_everything_loudly(ciwait, site):
    site.create(job("seed", play="fail"))
    run = ciwait("job/seed", "deploy/absent", env={"CIWAIT_DISABLE": "1"}).finish(0)
    assert list(run.outcomes.values()) == ["skipped", "skipped"]
    for output in (run.log, run.junit, run.summary.replace("\\", "")):
        assert "CIWAIT_DISABLE" in output
    ciwait("job/seed", env={"CIWAIT_DISABLE": "0"}).finish(1)
