"""Gate the end-to-end scenarios with ciwait, kubectl and Helm: `python -m benchmarks.verdicts`.

It needs the settings of `make e2e`, and prints Markdown. ciwait and kubectl only read, so they
watch the same deploy. Helm has to do the deploying, and gets a copy of its own.
"""

import argparse
import functools
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from benchmarks.compared import COMPARED, MANIFESTS
from tests.e2e.stage import Stage, concurrently, e2e_cluster
from tests.support import binaries
from tests.support.runner import COMMAND

TOOLS = ("ciwait", "ciwait run", "kubectl", "Helm")
AT_ONCE = 50  # deploys, which makes under 100 pods
# Scenario: the text in an event or a status by which its fault shows, and the target for the exit.
FIRST_SIGNS = {
    "job-fails": ("FailureTarget|BackoffLimitExceeded", 5),
    "invalid-image-name": ("InvalidImageName|InspectFailed", 5),
    "missing-tag": ("Failed to pull|ErrImagePull", 25),
    "crash-loop": ('"terminated"', 60),
    "missing-module": ('"terminated"', 5),
    "init-crashes": ('"terminated"', 60),
    "bad-command": ("no such file", 5),
    "out-of-memory": ("OOMKilled", None),
    "liveness-fails": ("Liveness probe failed", None),
    "private-image": ("Failed to pull|ErrImagePull", None),
    "missing-secret": ("not found", None),
    "missing-config-map": ("not found", None),
    "quota": ("exceeded quota", None),
    "unschedulable": ("Insufficient", None),
}


@dataclass
class Outcome:
    """Times are the monotonic clock's."""

    began: float = field(default_factory=time.monotonic)
    ended: float = 0
    lines: list[tuple[float, str]] = field(default_factory=list)
    green: bool = True
    verdict: str = "right"
    shows_cause: bool = False
    fault_showed: float | None = None

    @property
    def seconds(self):
        return self.ended - self.began


def gate(stage, scenario, commands, timeout):
    """Run commands in turn, against one deadline, and judge the result by what really happened."""
    outcome = Outcome()
    for command in commands:
        left = max(1, round(outcome.began + timeout - time.monotonic()))
        with subprocess.Popen(
            command if "--timeout=0" in command else with_timeout(command, left),
            env=environment(stage),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            outcome.lines += [(time.monotonic(), line) for line in process.stdout]
        if process.returncode:
            outcome.green = False
            break
    outcome.ended = time.monotonic()
    if outcome.green and not (scenario.works and scenario.works(stage)):
        outcome.verdict = "false green"
    elif not outcome.green and scenario.works:
        outcome.verdict = "false red"
    elif not outcome.green:
        cause = re.compile("|".join(filter(None, (scenario.evidence[0], scenario.reason))))
        outcome.shows_cause = any(cause.search(line) for _, line in outcome.lines)
    return outcome


def with_timeout(command, seconds):
    end = command.index("--") if "--" in command else len(command)
    return [*command[:end], f"--timeout={seconds}s", *command[end:]]


def environment(stage):
    home = str(stage.cluster.folder)
    return {"PATH": os.environ["PATH"], "HOME": home, "KUBECONFIG": str(stage.kubeconfig)}


def usual_kubectl(scenario):
    for obj in scenario.deploy:
        name = f"{obj['kind'].lower()}/{obj['metadata']['name']}"
        if obj["kind"] in ("Deployment", "StatefulSet", "DaemonSet"):
            yield f"rollout status {name}"
        elif obj["kind"] == "Job":
            # Waiting for Complete alone would sit out the timeout on a failed Job.
            yield f"wait {name} --for=jsonpath={{.status.conditions[0].status}}=True"
            yield f"wait {name} --for=condition=SuccessCriteriaMet --timeout=0"


def with_ciwait_and_kubectl(cluster, scenario, timeout):
    kubectl = [
        [binaries.find("kubectl"), *shlex.split(text)]
        for text in scenario.kubectl or usual_kubectl(scenario)
    ]
    with Stage(cluster) as stage, ThreadPoolExecutor() as pool:
        manifests = cluster.folder / f"{stage.namespace}.yaml"
        manifests.write_text(yaml.safe_dump_all(scenario.deploy))
        arguments = [
            manifests if each == MANIFESTS else each for each in shlex.split(scenario.gate)
        ]
        commands = {"ciwait": [[*COMMAND, *arguments]], "kubectl": kubectl}
        stage.set_up(scenario, stage.apply)
        sightings = look_for_fault(stage, scenario)
        stage.apply(scenario.deploy)
        with stage.meanwhile(scenario):
            runs = {t: pool.submit(gate, stage, scenario, commands[t], timeout) for t in commands}
            outcomes = {tool: run.result() for tool, run in runs.items()}
    outcomes["ciwait"].fault_showed = min(sightings, default=None)
    return outcomes


def with_ciwait_run(cluster, scenario, timeout):
    """It is told nothing, unless the scenario waits for more than it deploys."""
    deployed = {f"{obj['kind'].lower()}/{obj['metadata']['name']}" for obj in scenario.deploy}
    more = set(shlex.split(scenario.gate)) - deployed - {"-f", MANIFESTS}
    with Stage(cluster) as stage:
        manifests = cluster.folder / f"{stage.namespace}.yaml"
        manifests.write_text(yaml.safe_dump_all(scenario.deploy))
        apply = [binaries.find("kubectl"), "apply", "--server-side", "-f", manifests]
        command = [*COMMAND, "run", *(shlex.split(scenario.gate) if more else ()), "--", *apply]
        stage.set_up(scenario, stage.apply)
        with stage.meanwhile(scenario):
            return {"ciwait run": gate(stage, scenario, [command], timeout)}


def look_for_fault(stage, scenario):
    """A list that gains the times at which watches of our own see the fault."""
    sightings = []

    def watch(*kind):
        path = stage.cluster.collection(*kind, stage.namespace)
        while not sightings and stage.cluster.find(f"/api/v1/namespaces/{stage.namespace}"):
            # Version 0 starts with what is there already, so nothing falls between two watches.
            for event in stage.cluster.watch(path, resourceVersion="0"):
                if re.search(FIRST_SIGNS[scenario.name][0], json.dumps(event["object"])):
                    sightings.append(time.monotonic())

    if scenario.name in FIRST_SIGNS:
        for kind in (("v1", "Event"), ("v1", "Pod"), ("batch/v1", "Job")):
            threading.Thread(target=watch, args=kind, daemon=True).start()
    return sightings


def with_helm(cluster, scenario, timeout):
    with Stage(cluster) as stage, tempfile.TemporaryDirectory() as chart:
        Path(chart, "Chart.yaml").write_text("apiVersion: v2\nname: scenario\nversion: 1.0.0\n")
        Path(chart, "templates").mkdir()

        def upgrade(objects):
            Path(chart, "templates", "all.yaml").write_text(yaml.safe_dump_all(objects))
            return [binaries.find("helm"), "upgrade", "--install", "scenario", chart]

        def release(objects):
            subprocess.run(
                upgrade(objects), env=environment(stage), capture_output=True, check=True
            )

        stage.set_up(scenario, release)
        with stage.meanwhile(scenario):
            command = [*upgrade(scenario.deploy), "--wait", "--wait-for-jobs"]
            return {"Helm": gate(stage, scenario, [command], timeout)}


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def totals(results, timeout):
    def column(tool):
        outcomes = [each[tool] for each in results.values() if tool in each]
        verdicts = [each.verdict for each in outcomes]
        reds = [each for each in outcomes if each.verdict == "right" and not each.green]
        seconds = [each.seconds for each in reds]
        return {
            "Scenarios": len(outcomes),
            "Right": verdicts.count("right"),
            "False green": verdicts.count("false green"),
            "False red": verdicts.count("false red"),
            "Rightly red": len(reds),
            "… only at the timeout": sum(each >= timeout - 1 for each in seconds),
            "… with the cause shown": sum(each.shows_cause for each in reds),
            "Median seconds to red": f"{statistics.median(seconds):.0f}" if seconds else "",
        }

    columns = [column(tool) for tool in TOOLS]
    return table(["", *TOOLS], [[row, *(each[row] for each in columns)] for row in columns[0]])


def details(results):
    def cell(outcome):
        if not outcome:
            return "n/a"
        if outcome.verdict != "right":
            return f"**{outcome.verdict}** {outcome.seconds:.0f}"
        colour = "green" if outcome.green else "red"
        return f"{colour} {outcome.seconds:.0f}" + (", cause" if outcome.shows_cause else "")

    def winners(outcomes):
        own = outcomes["ciwait"]
        return ", ".join(
            tool
            for tool, peer in outcomes.items()
            if peer.verdict == "right"
            and tool in TOOLS[2:]
            and (own.verdict != "right" or peer.seconds < own.seconds - 1)
        )

    rows = [
        [name, *(cell(outcomes.get(tool)) for tool in TOOLS), winners(outcomes)]
        for name, outcomes in results.items()
    ]
    return table(["Scenario", *TOOLS, "Beats ciwait"], rows)


def latencies(results):
    def row(scenario):
        outcome, target = results[scenario.name]["ciwait"], FIRST_SIGNS[scenario.name][-1]
        told = [at for at, line in outcome.lines if re.search(scenario.evidence[0], line)]
        if not (told and outcome.fault_showed):
            return [scenario.name, "never", "", target or ""]
        # A Job's log is printed at its first failed attempt, before the Job itself has failed.
        delays = (f"{max(0, at - outcome.fault_showed):.1f}" for at in (told[0], outcome.ended))
        return [scenario.name, *delays, target or ""]

    rows = [row(each) for each in COMPARED if each.name in FIRST_SIGNS and each.name in results]
    return table(
        ["Scenario", "Evidence in the log (target 5)", "Exit", "Target for the exit"], rows
    )


def keep_logs(results, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, outcomes in results.items():
        for tool, outcome in outcomes.items():
            text = "".join(f"{at - outcome.began:6.1f}  {line}" for at, line in outcome.lines)
            (folder / f"{name}.{tool}.log").write_text(text, encoding="utf-8")


def main():
    everything = {scenario.name: scenario for scenario in COMPARED}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help="names (default: all)")
    parser.add_argument("--timeout", type=int, default=150, help="seconds, for every tool")
    parser.add_argument("--logs", type=Path, help="a folder for what each tool printed")
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(everything):
        parser.error(f"no scenario {', '.join(sorted(unknown))}; there are {', '.join(everything)}")
    chosen = [everything[name] for name in options.scenarios or everything]
    results = {scenario.name: {} for scenario in chosen}
    with e2e_cluster() as cluster:
        binaries.find("helm")  # Installed now, and not on a scenario's clock.
        jobs = {
            (each.name, play): functools.partial(play, cluster, each, options.timeout)
            for each in sorted(chosen, key=lambda each: (bool(each.works), -each.seconds))
            for play in (with_ciwait_and_kubectl, with_ciwait_run, with_helm)  # under one load
            if (each.helm or play is not with_helm) and (each.deploy or play is not with_ciwait_run)
        }
        with concurrently(jobs, AT_ONCE) as futures:
            for done, ((name, _), future) in enumerate(futures.items(), 1):
                results[name] |= future.result()
                print(f"{done}/{len(jobs)} {name}", file=sys.stderr)
    if options.logs:
        keep_logs(results, options.logs)
    print(totals(results, options.timeout), details(results), latencies(results), sep="\n")
    own = (each.get(tool) for each in results.values() for tool in TOOLS[:2])
    return any(outcome and outcome.verdict != "right" for outcome in own)


if __name__ == "__main__":
    try:
        sys.exit(int(main()))
    except binaries.Unavailable as error:
        sys.exit(str(error))
