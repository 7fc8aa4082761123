"""The installed ciwait beside the real kubectl, on one real API server. Linux only.

    python -m benchmarks.speed [NAME...]

Prints a Markdown table of medians, and exits 1 if a target is missed.
"""

import compileall
import sys
import time
from statistics import median

import ciwait
from benchmarks.fleet import Fleet, in_parallel
from benchmarks.log_reading import LogReading
from benchmarks.masking import Masking
from benchmarks.measuring import Row, medians
from benchmarks.refusals import Refusals
from tests.support.servers.control_plane import ControlPlane

READY = "--for=condition=Ready"


class Bench(LogReading, Masking, Refusals):
    def against_slow_kubectl(self, work, theirs, ours, share, most):
        [usage], count = self.compare(5, ours), self.requests(ours)
        # kubectl sleeps for nearly all of its time, so its three runs can overlap.
        before = len(self.cluster.audit())
        peer = medians([process.finish() for process in [theirs() for _ in range(3)]])
        their_count = (len(self.cluster.audit()) - before) // 3
        return Row(
            work,
            f"{peer.seconds:.0f} s, {their_count} requests",
            f"{usage.seconds:.2f} s (1/{peer.seconds / usage.seconds:.0f}), {count} requests",
            f"1/{share} of its time, {most} requests",
            usage.seconds * share <= peer.seconds and count <= most,
        )

    def one_object(self):
        Fleet(self.cluster, "one").deployment("web", 1)
        peer, ours = self.compare(
            15,
            lambda: self.kubectl("wait", "-none", "--for=condition=Available", "deployment/web"),
            lambda: self.wait("-none", "deployment/web"),
        )
        ratio = ours.seconds / peer.seconds
        work, shown = "One ready Deployment, whole process", f"{ours.seconds:.2f} s ({ratio:.1f}x)"
        yield Row(work, f"{peer.seconds:.2f} s", shown, "8x its time", ratio <= 8)

    def latency(self):
        fleet = Fleet(self.cluster, "latency")
        _, [pod] = fleet.deployment("web", 1)
        arguments = ("-nlatency", READY, f"pod/{pod['metadata']['name']}")

        def lag(start):
            fleet.report_pod(pod, ready=False)
            process = start()
            time.sleep(1.5)
            changed = time.monotonic()
            fleet.report_pod(pod, ready=True)
            return (process.finish().ended - changed) * 1000

        starts = (lambda: self.kubectl("wait", *arguments), lambda: self.wait(*arguments))
        peer, ours = map(median, zip(*([*map(lag, starts)] for _ in range(9)), strict=True))
        work = "From the deciding change to exit"
        yield Row(work, f"{peer:.0f} ms", f"{ours:.0f} ms", "its time + 30 ms", ours <= peer + 30)

    def selector(self):
        Fleet(self.cluster, "selector").deployment("web", 200)
        arguments = ("-nselector", READY, "pods", "-lapp=web", "--timeout=10m")
        yield self.against_slow_kubectl(
            "200 ready pods by selector",
            lambda: self.kubectl("wait", *arguments),
            lambda: self.wait(*arguments),
            share=25,
            most=10,
        )

    def by_name(self):
        fleet = Fleet(self.cluster, "named")
        in_parallel(lambda number: fleet.deployment(f"web-{number}", 1), range(500))
        names = ["-nnamed", "--timeout=20m", *(f"deployment/web-{n}" for n in range(500))]
        yield self.against_slow_kubectl(
            "500 ready Deployments by name",
            lambda: self.kubectl("wait", "--for=condition=Available", *names),
            lambda: self.wait(*names),
            share=20,
            most=20,
        )

    def idle(self):
        fleet, seconds = Fleet(self.cluster, "idle"), 45
        made = in_parallel(lambda n: fleet.deployment(f"web-{n}", 1, ready=False), range(100))
        process = self.wait("-nidle", *(f"deployment/web-{number}" for number in range(100)))
        time.sleep(5)
        before = process.cpu()
        time.sleep(seconds)
        share = (process.cpu() - before) / seconds
        for deployment, [pod] in made:
            fleet.report_pod(pod, ready=True)
            fleet.report_deployment(deployment, 1)
        process.finish()
        yield Row(
            "Idle, waiting on 100 Deployments", "", f"{share:.1%}", "1% of a core", share <= 0.01
        )

    def changes(self):
        def roll_out(size):
            fleet = Fleet(self.cluster, None)
            deployment, pods = fleet.deployment("web", size, ready=False)
            process = self.wait("-n", fleet.namespace, "deployment/web")
            time.sleep(3)
            in_parallel(lambda pod: fleet.report_pod(pod, ready=True), pods)
            changed = time.monotonic()
            fleet.report_deployment(deployment, size)
            usage = process.finish()
            return usage.cpu, usage.ended - changed

        (few, _), (many, lag) = (
            map(median, zip(*(roll_out(size) for _ in range(3)), strict=True))
            for size in (200, 2000)
        )
        yield Row("2,000 pods change: lag behind the last", "", f"{lag:.2f} s", "1 s", lag <= 1)
        yield tenfold("changes (200 to 2,000 pods; CPU time)", few, many)

    def crowd(self):
        assert self.crowds
        peer, ours, fewer = self.compare(
            5,
            lambda: self.kubectl("get", "pods", "-npods-10000", "-oname"),
            lambda: self.wait("pods", "-lapp=web", "-npods-10000"),
            lambda: self.wait("pods", "-lapp=web", "-npods-1000"),
        )
        time_, memory = ours.seconds / peer.seconds, ours.megabytes / peer.megabytes
        yield Row(
            "10,000 ready pods, against `kubectl get pods -o name`",
            f"{peer.seconds:.1f} s, {peer.megabytes:.0f} MB",
            f"{ours.seconds:.1f} s ({time_:.2f}), {ours.megabytes:.0f} MB ({memory:.2f})",
            "0.6 of its time, 0.25 of its memory",
            time_ <= 0.6 and memory <= 0.25,
        )
        yield tenfold("objects (1,000 to 10,000 pods)", fewer.seconds, ours.seconds)

    def waits(self):
        def start(size):
            return lambda: self.wait(f"-npods-{size}", "pods", *self.crowds[size])

        few, many = self.compare(3, start(1000), start(10_000))
        yield tenfold("waits (1,000 to 10,000)", few.seconds, many.seconds)


def tenfold(what, few, many):
    shown = f"{few:.2f} s to {many:.2f} s ({many / few:.1f}x)"
    return Row(f"Ten times the {what}", "", shown, "12x the time", many <= 12 * few)


WORK = ("one_object", "latency", "selector", "by_name", "idle", "changes", "crowd", "waits")
WORK += ("busy_namespace", "many_events", "ninth_namespace", "many_roles", "slow_link")
WORK += ("stand_in", "recorded_bytes", "recorded_objects", "log_reading", "masking", "refusals")


def main(names):
    if unknown := set(names) - set(WORK):
        sys.exit(f"Unknown: {', '.join(sorted(unknown))}. There are: {', '.join(WORK)}")
    print("| Work | kubectl | ciwait | Target | Met |\n|---|---|---|---|---|")
    # As pip would: an editable install has no bytecode under PYTHONDONTWRITEBYTECODE.
    compileall.compile_dir(ciwait.__path__[0], quiet=1)
    missed = False
    with ControlPlane(controllers=False) as plane:
        bench = Bench(plane.cluster)
        for name in names or WORK:
            for row in getattr(bench, name)():
                print(f"| {' | '.join(row[:-1])} | {'yes' if row.met else 'NO'} |", flush=True)
                missed |= not row.met
    sys.exit(missed)


if __name__ == "__main__":
    main(sys.argv[1:])
