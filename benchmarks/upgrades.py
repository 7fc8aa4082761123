"""Counts false reds: healthy upgrades of noisy apps under traffic, on real pods, with no flag.

Run it with E2E_KUBECONFIG set: `python -m benchmarks.upgrades [--rounds 9] [APP ...]`.
"""

import argparse
import functools
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median

from tests.e2e.apps import api, database, nginx, service, shop
from tests.e2e.stage import concurrently, e2e_cluster
from tests.e2e.workloads import container

WORDINGS = ("no stock", "nothing left to sell", "inventory lookup came back empty")
NOISY_SIDECAR = "trap 'exit 0' TERM; while :; do echo ERROR export $RANDOM failed; sleep 1; done"
RECREATE = {"strategy": {"type": "Recreate"}}
FROM_THE_START, FROM_READY = 35, 12


def with_a_sidecar(version):
    sidecar = container(NOISY_SIDECAR, name="agent", probed=False, restartPolicy="Always")
    return api(version, env={"FORMAT": "node", "FAILS": 0.1}, pod={"initContainers": [sidecar]})


APPS = {
    "nginx": lambda n: [nginx(n, spec={"replicas": 2})],
    "nginx as a proxy": lambda n: [nginx(n, upstream="api"), api(n, "api"), service("api")],
    "unchanged proxy": lambda n: [
        nginx(upstream="api"),
        api(n, "api", spec=RECREATE),
        service("api"),
    ],
    "redis restarts": lambda n: [api(n // 2, env={"DATABASE": "db:6379"}), *database(n)],
    "python, json": lambda n: [api(n, env={"FORMAT": "json", "FAILS": 0.5})],
    "python, rare errors": lambda n: [api(n, env={"FAILS": 0.02})],
    "java, cold start": lambda n: [
        api(n, env={"FORMAT": "java", "WARM_UP": 6, "ERRORS_AT_EXIT": 5})
    ],
    "go, reworded": lambda n: [
        api(n, env={"FORMAT": "go", "FAILS": 0.3, "ERROR": WORDINGS[n % 3]})
    ],
    "node, sidecar": lambda n: [with_a_sidecar(n)],
    "dotnet, StatefulSet": lambda n: [
        api(n, kind="StatefulSet", env={"FORMAT": "dotnet", "FAILS": 0.05})
    ],
    "worker": lambda n: [api(n, env={"WORKER": 1, "FAILS": 0.2}, probed=False, ports=[])],
    "no probe, DaemonSet": lambda n: [api(n, kind="DaemonSet", env={"STARTS_IN": 4}, probed=False)],
}


def _unix(text):
    return datetime.fromisoformat(text).timestamp()


def _allowed_until(pods, began):
    """The promise of speed, for the slowest workload."""
    starts, ready = {}, []
    for pod in pods:
        if _unix(pod["metadata"]["creationTimestamp"]) >= int(began):
            statuses, app = pod["status"]["containerStatuses"], pod["metadata"]["labels"]["app"]
            started = max(_unix(each["state"]["running"]["startedAt"]) for each in statuses)
            starts[app] = min(starts.get(app, started), started)
            conditions = (each for each in pod["status"]["conditions"] if each["type"] == "Ready")
            ready += (_unix(each["lastTransitionTime"]) for each in conditions)
    return max(max(starts.values()) + FROM_THE_START, max(ready) + FROM_READY)


def upgrade_again_and_again(cluster, folder, build, rounds):
    outcomes = []
    with shop(cluster, folder) as it:
        it.open_with([*build(0), service()])
        for number in range(1, rounds + 1):
            began = time.time()
            run = it.gate(*it.apply_command([*build(number), service()]))
            late = 0 if run.code else time.time() - _allowed_until(it.stage.pods("app"), began)
            outcomes.append((run, late))
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", nargs="*", default=list(APPS))
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--logs", type=Path, default=Path(tempfile.mkdtemp()))
    options = parser.parse_args()
    play, reds = upgrade_again_and_again, 0
    with e2e_cluster() as cluster:
        jobs = {
            name: functools.partial(
                play, cluster, options.logs / folder, APPS[name], options.rounds
            )
            for name in options.apps
            for folder in [name.replace(",", "")]  # kubectl's -f takes a comma for a list
        }
        print("| App | Upgrades | Red | With a warning | Late | Median seconds |\n" + "|---" * 6)
        with concurrently(jobs) as futures:
            for name, future in futures.items():
                runs, lateness = zip(*future.result(), strict=True)
                red, warned = (
                    sum(r.code != 0 for r in runs),
                    sum(" warning " in r.log for r in runs),
                )
                late, seconds = sum(each > 0 for each in lateness), median(r.seconds for r in runs)
                print(f"| {name} | {len(runs)} | {red} | {warned} | {late} | {seconds:.0f} |")
                reds += red
    print(f"The logs are in {options.logs}")
    return 1 if reds else 0


if __name__ == "__main__":
    sys.exit(main())
