"""Run one seed's deploy through the real command, and check all that it leaves behind."""

import time
from dataclasses import dataclass, field
from datetime import datetime
from random import Random

from benchmarks.soak.deploys import DEPLOYS
from benchmarks.soak.forking import ForkingRunner
from benchmarks.soak.gateway import Gateway
from benchmarks.soak.releases import RELEASES
from benchmarks.soak.stage import BEGUN, PATIENCE, Stage
from benchmarks.soak.weather import Weather

RESULTS = {0: "passed", 1: "failed", 3: "timed-out", 4: "error"}
SHORT_TIMEOUT = 15  # for the deploys that never end by themselves
OVERRUN = 15  # past its deadline, a run counts as hung
# An outage may still be felt this much later: a back-off, and a Retry-After on top.
AFTERMATH = 4
BETWEEN_CRASHES = 10


@dataclass
class Trial:
    seed: int
    deploy: str = ""
    mode: str = ""
    code: int | None = None
    faults: list = field(default_factory=list)
    restart_at: float | None = None  # seconds into the run
    problem: str = ""
    log: str = ""


def attempt(world, seed, folder, on_start):
    random = Random(seed)
    deploy = random.choice(DEPLOYS + RELEASES)
    trial = Trial(seed, deploy.__name__.replace("_", " "), random.choice(["watch", "poll"]))
    folder.mkdir()
    with Gateway(world.cluster, folder) as relay, Stage(world, relay, folder, seed) as stage:
        weather = Weather(relay, random)
        steps = deploy(stage, random)
        expect = next(steps)
        timeout = SHORT_TIMEOUT if expect.code == 3 else 2 * PATIENCE
        kubeconfig = relay.kubeconfig(stage.namespace, random.choice(["exec", "tokenFile"]))
        runner = ForkingRunner(folder, kubeconfig, [f"--mode={trial.mode}"])
        began = time.monotonic()
        limits = (f"--timeout={timeout}s", f"--connect-timeout={PATIENCE}s")
        env = {"SSL_CERT_FILE": str(relay.ca_file)}
        command = stage.command if expect.under_run else ()
        run = runner.start(
            *expect.args, *limits, waits=expect.waits, command=command, env=env, process=True
        )
        try:
            with weather:
                run.wait_for(f"^{BEGUN}" if command else "^ciwait: ", PATIENCE)
                hung_at = time.monotonic() + timeout + OVERRUN
                on_start()
                for _ in steps:
                    run.keeps_waiting(random.uniform(1, 4))
                    with world.up():  # the next step may have had to wait for a restart
                        run.keeps_waiting(0)
                while not run.ends_within(min(BETWEEN_CRASHES, hung_at - time.monotonic())):
                    assert time.monotonic() < hung_at, f"still running {OVERRUN}s past its deadline"
                    stage.again()
                run.finish()
            check_verdict(run, expect, timeout, weather.outages + world.outages)
            check_reports(run)
            assert relay.token not in run.log + run.junit + run.summary, "the token was shown"
        except Exception as error:
            trial.problem = f"{type(error).__name__}: {error}".partition("\n")[0]
        finally:
            runner.close()
    trial.code, trial.log, trial.faults = run.code, run.log, weather.injected
    for start, end in world.outages:
        if start < began + (run.seconds or float("inf")) and end > began:
            trial.faults.append("restart")
            trial.restart_at = max(0, start - began)
    return trial


def check_verdict(run, expect, timeout, outages):
    started = datetime.fromisoformat(run.report["started_at"]).timestamp()
    deadline = started + timeout + time.monotonic() - time.time()
    causes = {wait["cause"] for wait in run.report["waits"]}
    out_of_reach = any(end + AFTERMATH > deadline for _, end in outages)
    if (run.code, expect.code) == (4, 3) and out_of_reach:
        assert causes == {"cluster-unreachable"}, f"exit 4 because of {causes}"
        return
    assert run.code == expect.code, f"exit {run.code}, not {expect.code}"
    assert expect.cause in (None, *causes), f"blamed on {causes}, not {expect.cause}"


def check_reports(run):
    report, outcomes = run.report, set(run.outcomes.values())
    assert (report["exit_code"], report["result"]) == (run.code, RESULTS[run.code]), "wrong JSON"
    assert len(run.outcomes) == len(report["waits"]) > 0, "JUnit lacks a wait"
    red = {0: set(), 4: {"error"}}.get(run.code, {"failure"})
    assert outcomes - {"passed", "skipped"} == red, f"JUnit has {outcomes} for exit {run.code}"
    assert run.code or outcomes == {"passed"}, "green, with a wait that did not pass"
    for wait in report["waits"]:
        assert wait["name"] in run.summary.replace("\\", ""), f"the summary lacks {wait['name']}"
        assert (wait["cause"] or "") in run.summary, f"the summary lacks {wait['cause']}"
