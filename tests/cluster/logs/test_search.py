"""`log-line` through a real API server's log endpoint."""

from tests.support.deploys import blames
from tests.support.servers.relay import Relay

FLOOD = [f"GET /items/{number} 200" for number in range(30_000)]


def test_a_line_between_two_floods(ciwait, pods):
    pod = pods.settle(pods.create("web"))
    run = ciwait.start("pod/web", r"--log-line=^consumer \d+ joined$")
    run.wait_for("no line with")
    pods.log(pod, *FLOOD, "\x1b[32mconsumer 7 joined\x1b[0m", *FLOOD)
    run.finish(0)


def test_a_forbidden_line_after_a_flood_and_inside_a_long_line(ciwait, pods):
    pods.log(pods.settle(pods.create("web")), *FLOOD, b"\xff" + b"x" * 1_500_000 + b"panic: here")
    blames(ciwait("pod/web", "--fail-on=log-line=panic:", "--timeout=0"), 1, "fail-on")


def test_a_line_printed_while_the_connection_is_down(ciwait, cluster, namespace, pods):
    pod = pods.settle(pods.create("web"))
    pods.log(pod, "starting")
    with Relay(cluster) as relay:
        kubeconfig = cluster.write_kubeconfig(namespace=namespace, via=relay)
        run = ciwait.start("pod/web", "--log-line=joined", kubeconfig=kubeconfig)
        relay.wait_for(lambda request: "follow" in str(request))
        relay.refuse()
        pods.log(pod, "joined", "serving")
        relay.heal()
        run.finish(0)
