"""Runs to report on, and a way to report on them."""

import io
from dataclasses import replace
from types import SimpleNamespace

from ciwait.model.errors import Location, Problem
from ciwait.model.plan import Outputs
from ciwait.model.records import (
    EXIT_CODES,
    Detail,
    Diagnosis,
    LogLines,
    Outstanding,
    Progress,
    RunResult,
    Started,
    WaitResult,
)
from ciwait.report.reporter import Reporter

NEXT = "kubectl --context staging -n shop logs api-7d9f-x2k4q -c api --previous"
LAST_WORDS = "KeyError: 'DATABASE_URL'"
CRASH = Diagnosis(
    "crash-loop",
    "Deployment/api keeps exiting with code 1",
    (
        Detail("wait", "ciwait.yaml:4, revision 8"),
        Detail("pods", "3 of 3 new pods, 3 restarts each"),
        Detail("logs", "api-7d9f-x2k4q, container api, last run", ("loading settings", LAST_WORDS)),
        Detail("next", NEXT),
    ),
)
UNREACHABLE = Diagnosis("unreachable", "no answer from the cluster", (Detail("server", "refused"),))
RECORDS = (
    Started(("Deployment/api", "Job/migrate"), ("ciwait.yaml",), ("staging",), ("shop",), 300),
    Progress(0.1, "waiting", "Deployment/api", "0/3 new pods ready"),
    Progress(0.1, "waiting", "Job/migrate", "running"),
    Progress(2.5, "warning", "Deployment/api", "container api exited 1"),
    LogLines(3, "Job/migrate", "migrate-x", "job", ("step 1", "step 2")),
    Progress(12, "passed", "Job/migrate", "completed", left=1),
    Outstanding(30, (("Deployment/api", "0/3 new pods ready"),)),
    Progress(48, "failed", "Deployment/api", "crash loop", left=0),
)


def wait(name="Job/migrate", status="passed", message="completed", **fields):
    defaults = {"namespace": "shop", "context": "staging", "ended": 12}
    return WaitResult(name, status, message, **defaults | fields)


def run(result, *waits, **fields):
    return RunResult(result, EXIT_CODES.get(result, 143), 1_800_000_000, 48.2, waits, **fields)


def crashed(number, lines=2):
    name = f"Deployment/api-{number}"
    log = Detail("logs", "last run", tuple(f"{name} said {n} {'x' * 80}" for n in range(lines)))
    diagnosis = Diagnosis("crash-loop", f"{name} keeps exiting", (log,))
    return wait(name, "failed", "crash loop", diagnoses=(diagnosis,))


API = wait(
    "Deployment/api",
    "failed",
    "crash loop",
    ended=48,
    location=Location("ciwait.yaml", 4),
    diagnoses=(CRASH,),
    timeline=tuple(r for r in RECORDS if isinstance(r, Progress) and r.wait == "Deployment/api"),
)
FAILED = run("failed", wait(), API)
INVALID = run("invalid", problems=(Problem("no such key", Location("ciwait.yaml", 2), "timeout"),))


def saying(text):
    """Records and a result with `text` wherever a user or a cluster can put some."""
    diagnosis = Diagnosis("crash-loop", text, (Detail("logs", text, (text,)), Detail("next", text)))
    records = (
        Started((text,), (text,), (text,), (text,), 1),
        Progress(0, "warning", text, text),
        Progress(0, "warning", None, text),
        Outstanding(0, ((text, text),)),
        LogLines(0, text, text, text, (text,)),
    )
    bad = WaitResult(text, "failed", text, text, text, text, text, Location(text, 1))
    bad = replace(
        bad, diagnoses=(diagnosis,), warnings=(text,), notes=(text,), timeline=records[1:2]
    )
    problems = (Problem(text, Location(text, 1), text),)
    return records, run("invalid", bad, problems=problems, warnings=(text,))


def report(result, records=(), environ=None, stdout=None, **outputs):
    stdout, stderr = stdout or io.StringIO(), io.StringIO()
    outputs = Outputs(**{name: str(value) for name, value in outputs.items()})
    reporter = Reporter(outputs, environ or {}, stdout, stderr)
    for record in records:
        reporter.emit(record)
        reporter.flush()
    reporter.finish(result)
    out = stdout.getvalue() if isinstance(stdout, io.StringIO) and not stdout.closed else None
    return SimpleNamespace(out=out, err=stderr.getvalue())
