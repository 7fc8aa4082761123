"""What a wait costs on a big, busy or distant cluster."""

import time
from functools import cached_property

from benchmarks.fleet import Fleet, in_parallel
from benchmarks.link import Link
from benchmarks.measuring import CIWAIT, Process, Row, Tools
from tests.support import manifests
from tests.support.pods import reference, timestamp

RBAC = "rbac.authorization.k8s.io"
LEAST_RULES = [
    manifests.allow("get list watch", "deployments replicasets", "apps"),
    manifests.allow("get list watch", "pods events configmaps"),
]


class Neighbours(Tools):
    @cached_property
    def crowds(self):
        """The names of ready pods, by how many share a namespace."""
        fleets = {size: Fleet(self.cluster, f"pods-{size}") for size in (1000, 10_000)}
        return {
            size: [pod["metadata"]["name"] for pod in fleet.deployment("web", size)[1]]
            for size, fleet in fleets.items()
        }

    def busy_namespace(self):
        quiet, busy = Fleet(self.cluster, "quiet"), Fleet(self.cluster, "busy")
        for fleet in (quiet, busy):
            for number in range(5):
                fleet.deployment(f"web-{number}", 1, liveness=True)
        self._report_events(busy.deployment("other", 3000)[1], busy)
        names = [f"deployment/web-{number}" for number in range(5)]
        work = "Five Deployments beside 3,000 other pods and their events, against alone"
        yield self._bytes(work, ["-nquiet", *names], ["-nbusy", *names], 3)

    def many_events(self):
        quiet, busy = Fleet(self.cluster, "no-events"), Fleet(self.cluster, "events")
        for fleet in (quiet, busy):
            fleet.deployment("web", 1, liveness=True)
        self._report_events(busy.deployment("other", 1)[1] * 9000, busy)
        work = "One Deployment beside 9,000 events, against alone"
        yield self._bytes(work, ["-nno-events", "deploy/web"], ["-nevents", "deploy/web"], 3)

    def ninth_namespace(self):
        assert self.crowds
        namespaces = [f"team-{number}" for number in range(9)]
        for name in namespaces:
            Fleet(self.cluster, name).deployment("web", 1)
        eight, nine = (self._wait_file(namespaces[:count], ["web"]) for count in (8, 9))
        work = "Nine namespaces in a cluster of over 10,000 pods, against eight"
        yield self._bytes(work, [eight], [nine], 2)

    def many_roles(self):
        namespaces = [f"tenant-{number}" for number in range(100)]
        home = self.cluster.create_namespace("tenants")
        token = self.cluster.token_for(home, name="gate")

        def move_in(name):
            fleet = Fleet(self.cluster, name)
            self._grant(name, {"kind": "ServiceAccount", "name": "gate", "namespace": home})
            return [(fleet, *fleet.deployment(app, 1, ready=False)) for app in ("web", "api")]

        made = [each for pair in in_parallel(move_in, namespaces) for each in pair]
        arguments = [self._wait_file(namespaces, ["web", "api"]), self.junit]
        arguments += [f"--kubeconfig={self.cluster.write_kubeconfig(token=token)}"]
        limited = ["/bin/sh", "-c", 'ulimit -n 256 && exec "$@"', "sh", CIWAIT, *arguments]
        process, counts = Process(limited, self.environ), []
        for step in range(6000):
            if step == 200:
                for fleet, deployment, [pod] in made:
                    fleet.report_pod(pod, ready=True)
                    fleet.report_deployment(deployment, 1)
            counts.append((process.count("fd"), process.count("task")))
            if not counts[-1][1]:
                break
            time.sleep(0.05)
        process.finish()
        descriptors, threads = map(max, zip(*counts, strict=True))
        yield Row(
            "200 Deployments in 100 namespaces, a role in each",
            "",
            f"passes with {descriptors} descriptors and {threads} threads",
            "256 descriptors, under 100 threads",
            threads < 100,
        )

    def slow_link(self):
        fleet = Fleet(self.cluster, "distant")
        for number in range(4):
            fleet.deployment(f"web-{number}", 1)
        names = ["-ndistant", *(f"deployment/web-{number}" for number in range(4))]
        with Link(self.cluster, round_trip=0.15) as link:
            peer, ours = self.compare(
                5,
                lambda: self.kubectl("rollout", "status", link.flag, *names),
                lambda: self.wait(link.flag, *names),
            )
            link.connections = 0
            self.wait(link.flag, *names).finish()
        yield Row(
            "Four ready Deployments over a 150 ms link, against `rollout status`",
            f"{peer.seconds:.2f} s",
            f"{ours.seconds:.2f} s, {link.connections} connections",
            "its time",
            ours.seconds <= peer.seconds,
        )

    def _bytes(self, work, baseline, arguments, most):
        with Link(self.cluster) as link:
            few, many = (
                link.received(lambda words=words: self.wait(link.flag, *words))
                for words in (baseline, arguments)
            )
        shown = f"{few / 1000:.0f} kB to {many / 1000:.0f} kB ({many / few:.1f}x)"
        return Row(work, "", shown, f"{most}x the bytes", many <= most * few)

    def _wait_file(self, namespaces, names):
        path = self.cluster.folder / f"waits-{len(namespaces)}.yaml"
        waits = (f"- {{resource: deploy/{n}, namespace: {s}}}\n" for s in namespaces for n in names)
        path.write_text("waits:\n" + "".join(waits))
        return f"--filename={path}"

    def _grant(self, namespace, subject):
        role = manifests.resource(f"{RBAC}/v1", "Role", "gate", rules=LEAST_RULES)
        binding = manifests.resource(f"{RBAC}/v1", "RoleBinding", "gate", subjects=[subject])
        binding["roleRef"] = {"apiGroup": RBAC, "kind": "Role", "name": "gate"}
        for obj in (role, binding):
            self.cluster.create(obj, namespace)

    def _report_events(self, pods, fleet):
        def report(numbered):
            number, pod = numbered
            event = manifests.resource(
                "v1",
                "Event",
                f"event-{number}",
                involvedObject=reference(pod),
                type="Warning",
                reason="Unhealthy",
                message="Readiness probe failed: HTTP probe failed with statuscode: 503",
                lastTimestamp=timestamp(),
            )
            self.cluster.create(event, fleet.namespace)

        in_parallel(report, enumerate(pods))
