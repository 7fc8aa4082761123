"""What `ciwait run` adds to its command, and what it reads."""

import itertools
import os
import sys

import yaml

from benchmarks.fleet import Fleet, in_parallel
from benchmarks.link import Link
from benchmarks.measuring import CIWAIT, Process, Row
from benchmarks.neighbours import Neighbours
from tests.support import binaries, manifests

_CALLS = 21
_TIME_EACH = """
import statistics, subprocess, sys, time
def took(*command):
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began
real, out, calls = sys.argv[1:]
with open(out, "w") as file:
    for words in ("label configmap a a=b --overwrite".split(), "get configmap a".split()):
        extra = [took("kubectl", *words) - took(real, *words) for _ in range(int(calls))]
        print(statistics.median(extra), file=file)
"""


class Recorded(Neighbours):
    @property
    def with_kubectl(self):
        path = f"{binaries.find('kubectl').parent}{os.pathsep}{os.environ['PATH']}"
        return self.environ | {"PATH": path}

    def stand_in(self):
        namespace, out = self.cluster.create_namespace(), self.cluster.folder / "extra"
        self.cluster.create(manifests.config_map("a"), namespace)
        kubectl = binaries.find("kubectl")
        kubeconfig = self.cluster.write_kubeconfig(namespace=namespace)
        environ = self.with_kubectl | {"KUBECONFIG": str(kubeconfig)}
        timing = [sys.executable, "-c", _TIME_EACH, kubectl, out, _CALLS]
        Process([CIWAIT, "run", "--", *timing], environ).finish()
        extras = map(float, out.read_text().split())
        for what, extra, most in zip(("a recorded", "any other"), extras, (0.1, 0.05), strict=True):
            work = f"What the stand-in adds to {what} call"
            yield Row(work, "", f"{extra:.3f} s", f"{most} s", extra <= most)

    def recorded_bytes(self):
        quiet, busy = Fleet(self.cluster, "run-quiet"), Fleet(self.cluster, "run-busy")
        names = [f"web-{number}" for number in range(5)]
        for fleet, name in itertools.product((quiet, busy), names):
            fleet.deployment(name, 1)
        in_parallel(lambda number: busy.deployment(f"other-{number}", 0), range(1500))
        busy.deployment("other", 1500)
        with Link(self.cluster) as link:

            def read_by_ciwait(fleet):
                label = ["label", link.flag, "-n", fleet.namespace, "--overwrite"]
                label += ["deployment", *names, "a=b"]
                self.kubectl(*label).finish()  # so that its cache is warm both times
                alone = link.received(lambda: self.kubectl(*label))
                return link.received(lambda: self._run(*label)) - alone

            few, many = map(read_by_ciwait, (quiet, busy))
        work = "`run` on five Deployments beside 1,500 others and 1,500 pods, against alone"
        shown = f"{few / 1000:.0f} kB to {many / 1000:.0f} kB ({many / few:.1f}x)"
        yield Row(work, "", shown, "3x the bytes", many <= 3 * few)

    def recorded_objects(self):
        def start(size):
            fleet = Fleet(self.cluster, f"run-{size}")
            in_parallel(lambda number: fleet.deployment(f"web-{number}", 1), range(size))
            path = self.cluster.folder / f"release-{size}.yaml"
            named = (manifests.resource("apps/v1", "Deployment", f"web-{n}") for n in range(size))
            path.write_text(yaml.safe_dump_all(named))
            return lambda: self._run("apply", "--server-side", "-n", fleet.namespace, "-f", path)

        few, many = self.compare(3, start(50), start(500))
        time_, memory = many.seconds / few.seconds, many.megabytes / few.megabytes
        shown = (
            f"{few.seconds:.1f} s to {many.seconds:.1f} s ({time_:.1f}x), {memory:.1f}x the memory"
        )
        work = "`run` from 50 to 500 Deployments, with kubectl's own time"
        yield Row(work, "", shown, "10x each", max(time_, memory) <= 10)

    def _run(self, *arguments):
        return self.ciwait("run", self.junit, "--", binaries.find("kubectl"), *arguments)
