"""Container logs and events, printed as they come or kept for a failure."""

import re

import pytest

from tests.support.deploys import V2, WAITING, annotated, blames, everything, name_of
from tests.support.manifests import container, deployment, job

pytestmark = pytest.mark.full

FOLLOW = "--logs=follow"
THREE = [container(), container("proxy"), container("agent")]


class TestFollow:
    def test_lines_come_once_each_across_restarts_and_new_pods(self, ciwait, site, pods):
        first = site.launch(deployment("web"))
        pods.start(first, age=60)
        pods.crash(first, "before the run", age=60)
        pods.start(first)
        run = ciwait.start("deploy/web", FOLLOW)
        run.wait_for(WAITING)
        pods.log(first, "line one")
        run.wait_for(f"{name_of(first)[-5:]}.*app.*line one")
        pods.crash(first)
        pods.start(first)
        pods.log(first, "line two")
        run.wait_for("app.*[|] line two")
        site.cluster.delete(first)
        (second,) = site.running()
        pods.start(second)
        pods.log(second, "line three")
        run.wait_for(f"{name_of(second)[-5:]}.*line three")
        pods.ready(second)
        assert re.findall(r"\| line (\w+)", run.finish(0).log) == ["one", "two", "three"]
        assert "exited 1: line two" not in run.log  # The run that died never printed it.
        assert "before the run" not in run.log

    @pytest.fixture
    def followed(self, ciwait, cluster, namespace, pods, relay):
        """A running pod, and a run that has shown its first line through the relay."""
        pod = pods.create("web")
        pods.start(pod)
        kubeconfig = cluster.write_kubeconfig(namespace=namespace, via=relay)
        run = ciwait.start("pod/web", FOLLOW, "--stable-for=0", kubeconfig=kubeconfig)
        relay.wait_for_watch("pods")
        pods.log(pod, "line one")
        run.wait_for("line one")
        return pod, run

    def test_a_restart_while_the_log_is_cut_off_loses_no_line(self, followed, pods, relay):
        pod, run = followed
        relay.answer(503, when=lambda request: not request.path.endswith("/log"))
        relay.refuse()
        pods.crash(pod, "line two")
        pods.start(pod)
        pods.log(pod, "line three")
        relay.refuse(0)  # the logs are back before the pod's status is
        run.wait_for("line three")
        assert re.findall(r"\| line (\w+)", run.log) == ["one", "two", "three"]

    def test_a_frozen_log_is_reopened_with_the_watches(self, followed, pods, relay):
        pod, run = followed
        relay.freeze()
        pods.log(pod, "line two")
        relay.answer(200, text="<html>", times=1, when=lambda each: each.path.endswith("/pods"))
        relay.expire_watches()
        run.wait_for("line two", timeout=15)

    def test_a_throttled_log_is_left_alone_and_said_to_be_missing(self, followed, pods, relay):
        pod, run = followed
        relay.answer(429, retry_after=60, when=lambda request: request.path.endswith("/log"))
        relay.drop()
        relay.wait_for(lambda request: request.status == 429)
        run.keeps_waiting()
        pods.ready(pod)
        assert "log lines could not be read" in run.finish(0).log
        assert [request.status for request in relay.requests].count(429) == 1

    def test_only_the_current_revision_is_followed(self, ciwait, site, pods):
        site.settled()
        (old,) = site.running()
        new = site.launch(deployment("web", image=V2))
        pods.start(new)
        run = ciwait.start("deploy/web", FOLLOW)
        run.wait_for(WAITING)
        pods.log(old, "from v1")
        pods.log(new, "from v2")
        run.wait_for("from v2")
        pods.ready(new)
        assert "from v1" not in run.finish(0).log

    def test_a_short_jobs_last_lines_are_not_lost_to_the_exit(self, ciwait, site, pods):
        pod = site.launch(job("web"))
        run = ciwait.start("job/web", FOLLOW)
        run.wait_for(WAITING)
        pods.succeed(pod, "applied 3 migrations")
        assert "applied 3 migrations" in run.finish(0).log

    def test_containers_and_lines_are_filtered(self, ciwait, site, pods):
        pod = site.launch(deployment("web", containers=THREE))
        pods.start(pod)
        logs = {"mode": "follow", "skip-containers": ["agent"], "regex": {"proxy": "5\\d\\d"}}
        run = ciwait.start(waits={"resource": "deploy/web", "logs": logs})
        run.wait_for(WAITING)
        pods.log(pod, "heartbeat", container="agent")
        pods.log(pod, "GET 200", "GET 503", container="proxy")
        run.wait_for("GET 503")
        pods.log(pod, "listening")
        run.wait_for("listening")
        pods.ready(pod)
        assert not re.search("heartbeat|GET 200", run.finish(0).log)

    def test_a_flood_is_cut_and_said_to_be(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        pods.start(pod)
        run = ciwait.start("deploy/web", FOLLOW)
        run.wait_for(WAITING)
        pods.log(pod, *["flood " * 10] * 100_000)
        run.wait_for("flood")
        run.keeps_waiting()
        pods.ready(pod)
        assert run.finish(0).log.count("\n") < 50_000
        assert "dropped" in run.log

    def test_streams_are_capped_and_said_to_be(self, ciwait, site, pods):
        many = [container(f"c{number}") for number in range(30)]
        pod = site.launch(deployment("web", containers=many))
        pods.start(pod)
        run = ciwait.start("deploy/web", FOLLOW)
        run.wait_for(r"(?i)\b20\b.*(container|stream)|(container|stream).*\b20\b", timeout=20)
        pods.crash(pod, "FATAL: beyond the cap", container="c29")
        run.wait_for("beyond the cap")
        pods.settle(pod)
        run.finish(0)


class TestOnFailure:
    def test_tail_limits_what_is_quoted(self, ciwait, site, pods):
        pods.crash(site.launch(job("web")), "first", "second", "third")
        run = blames(ciwait("job/web", "--logs={tail: 2}"), 1, "job-failed", "second", "third")
        assert "first" not in everything(run)

    def test_none_keeps_logs_out_of_every_output(self, ciwait, site, pods):
        pod = site.launch(deployment("web", **annotated({"werf.io/skip-logs": "true"})))
        run = ciwait.start("deploy/web", "--failures-allowed=0", FOLLOW)
        run.wait_for(WAITING)
        pods.crash(pod, "error: token hunter2")
        assert "hunter2" not in everything(blames(run, 1, "crash-loop"))

    def test_a_timeout_quotes_the_container_that_is_not_ready(self, ciwait, site, pods):
        pod = site.launch(deployment("web"))
        pods.start(pod)
        pods.log(pod, "waiting for the broker")
        assert "waiting for the broker" in ciwait("deploy/web", "--timeout=1s").finish(3).junit


class TestEvents:
    def test_they_are_printed_as_they_come_if_asked_for(self, ciwait, site, pods):
        pod, other = site.launch(deployment("web")), pods.create("other")
        pods.event(pod, "Noted", "long ago", type="Normal", age=600)
        quiet, run = ciwait.start("deploy/web"), ciwait.start("deploy/web", "--events")
        run.wait_for(WAITING)
        pods.event(other, "Noted", "about a neighbour", type="Normal")
        pods.event(pod, "Noted", "about our pod", type="Normal")
        run.wait_for("about our pod")
        site.apply(deployment("web", image=V2, play="ready"))
        run.wait_for("ScalingReplicaSet|Scaled up")
        assert not re.search("long ago|neighbour", run.finish(0).log)
        assert run.log.count("about our pod") == 1
        assert "about our pod" not in quiet.finish(0).log
