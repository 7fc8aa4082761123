"""Gate seeded deploys, good and bad, on a real API server while the connection misbehaves.

Each run is a process behind a relay of its own, and the API server is killed now and then.
A run must give the right verdict, not before it is due, and write all three reports. One whose
deadline falls in an outage may exit 4. A seed fixes the deploy and its faults, but not the timing.
"""

import argparse
import contextlib
import io
import logging
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from math import inf
from pathlib import Path
from random import Random

from benchmarks.soak.stage import QuietNode, World
from benchmarks.soak.trial import RESULTS, attempt
from tests.support.servers.control_plane import ControlPlane
from tests.support.servers.https import Server

DOWN_FOR = (0, 5)


def parse_arguments():
    parser = argparse.ArgumentParser("python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--deploys", type=int, default=200, help="how many (default: 200)")
    parser.add_argument("--seed", type=int, default=1, help="the first one's; the rest count up")
    parser.add_argument("--only", type=int, nargs="+", metavar="SEED", help="just these")
    parser.add_argument("--at-once", type=int, default=24, help="concurrent runs (default: 24)")
    parser.add_argument("--restart-at", type=float, help="seconds until the first restart")
    parser.add_argument("--restart-every", type=float, default=60, help="seconds (default: 60)")
    parser.add_argument("--stop-after", type=float, default=inf, help="seconds to begin deploys in")
    return parser.parse_args()


def keep_restarting(world, options, started, done):
    random = Random(options.seed)
    between = 0.75 * options.restart_every, 1.25 * options.restart_every
    pause = random.uniform(*between) if options.restart_at is None else options.restart_at
    started.wait()
    while not done.wait(pause):
        world.restart(random.uniform(*DOWN_FOR))
        pause = random.uniform(*between)


def soak(world, options, folder, out):
    trials, started, done = [], threading.Event(), threading.Event()
    seeds = options.only or range(options.seed, options.seed + options.deploys)
    pool = ThreadPoolExecutor(options.at_once + 1)
    restarts = pool.submit(keep_restarting, world, options, started, done)
    stop_at = time.monotonic() + options.stop_after

    def attempt_in_time(seed):
        is_in_time = time.monotonic() < stop_at
        return attempt(world, seed, folder / str(seed), started.set) if is_in_time else None

    try:
        jobs = {pool.submit(attempt_in_time, seed): seed for seed in seeds}
        for job in as_completed(jobs):
            if error := job.exception():
                raise RuntimeError(f"could not set up seed {jobs[job]}") from error
            if not job.result():
                continue
            trials.append(job.result())
            if trials[-1].problem:
                print(describe(trials[-1]), file=out, flush=True)
            if len(trials) % 20 == 0:
                print(f"{len(trials)} of {len(seeds)} done", file=out, flush=True)
    finally:
        done.set()
        started.set()
        pool.shutdown(cancel_futures=True)
    restarts.result()
    return trials


def describe(trial):
    again = f"--only {trial.seed}"
    if trial.restart_at is not None:
        again += f" --restart-at {trial.restart_at:.1f}"
    return (
        f"\nFAILED seed {trial.seed}: {trial.deploy}, {trial.mode} mode: {trial.problem}\n"
        f"faults: {', '.join(trial.faults) or 'none'}\n"
        f'run it alone: make soak ARGS="{again}"\n{trial.log}'
    )


def tally(values):
    return ", ".join(f"{count} {value}" for value, count in Counter(values).most_common())


def main():
    options, began, out = parse_arguments(), time.monotonic(), sys.stdout
    logging.getLogger("urllib3").setLevel(logging.ERROR)  # it warns of each retry in a restart
    Server.closes_within = 1  # dozens of idle relays would otherwise keep the interpreter busy
    with (
        ControlPlane() as plane,
        QuietNode(plane.cluster),
        tempfile.TemporaryDirectory(prefix="ciwait-soak-") as folder,
        contextlib.redirect_stdout(io.StringIO()),  # the runner prints every log
    ):
        world = World(plane)
        trials = soak(world, options, Path(folder), out)
    wrong = sorted(trial.seed for trial in trials if trial.problem)
    print(f"\n{len(trials)} deploys in {time.monotonic() - began:.0f}s")
    print(f"modes     {tally(trial.mode for trial in trials)}")
    print(f"verdicts  {tally(RESULTS.get(trial.code, 'other') for trial in trials)}")
    print(f"faults    {tally(fault for trial in trials for fault in trial.faults)}")
    print(f"restarts  {len(world.outages)} of the API server")
    print(f"FAILED    seeds {wrong}" if wrong else "no wrong verdict, hang or missing report")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
