"""Which lines are chosen. The files in logs/ are the output of small real programs that crashed."""

import json
import random
from pathlib import Path

import pytest

from ciwait.logs.excerpt.choice import chosen, differ, telling

LOGS = Path(__file__).parent / "logs"
WORDS = "cache queue index route table token store shard topic group batch frame"
JVM = "cannot create bean", "no DATABASE_URL", "Shop.setting(Shop.java:3)", "No value present"
# What an excerpt must have. The last is the line to put in a warning.
CRASHES = {
    "jvm": JVM,
    "json": ("ERROR Application run failed", *JVM),
    "python": ("KeyError: 'DATABASE_URL'", "line 5, in load", "RuntimeError: settings are"),
    "go": ("./shop.go:3", "12 more goroutines", "panic: assignment to entry in nil map"),
    "node": ("Error: no DATABASE_URL", "at setting (/app/shop.js:2", "properties of undefined"),
    "dotnet": ("settings are incomplete", "Shop.cs:line 2", "'DATABASE_URL' was not present"),
    "ruby": ("settings are incomplete", "in `load_settings'", 'key not found: "DATABASE_URL"'),
    "rust": ("shop::create", "DATABASE_URL must be set"),
    "php": ("could not find driver", "PDO->__construct()", "no database"),
}


def chatter(count, seed=0):
    pick = random.Random(seed).sample
    return [f"INFO {' '.join(pick(WORDS.split(), 5))}" for _ in range(count)]


def crash(runtime):
    return (LOGS / f"{runtime}.log").read_text().splitlines()


@pytest.mark.parametrize("runtime", CRASHES)
@pytest.mark.parametrize("after", [0, 300])
def test_a_crash_keeps_its_message_its_cause_and_its_place(runtime, after):
    log = [*chatter(500), *crash(runtime), *chatter(after, seed=1)]
    excerpt = chosen(log)
    assert [fact for fact in CRASHES[runtime] if fact not in "\n".join(excerpt)] == []
    assert len(excerpt) <= 42
    assert not after or excerpt[-1] == log[-1]


@pytest.mark.parametrize("runtime", CRASHES)
def test_the_telling_line_is_the_error(runtime):
    assert CRASHES[runtime][-1] in telling(chosen(crash(runtime)))[0]


def test_an_error_is_not_buried_by_the_probes_access_log():
    probes = [f'10.0.0.1 [12:{n // 60}:{n % 60}] "GET /healthz" 503' for n in range(300)]
    assert chosen(["ERROR no license file", *probes]) == (
        "ERROR no license file",
        probes[0],
        "… 298 more lines like it",
        probes[-1],
    )


def test_lines_that_take_turns_are_shown_once():
    turns = [line for n in range(200) for line in (f"GET /healthz {n}", f"pool has {n}")]
    excerpt = chosen(["ERROR no license file", *turns])
    assert (excerpt[0], *excerpt[3:]) == ("ERROR no license file", "… 396 more lines", *turns[-2:])


def test_the_first_of_many_errors_is_kept():
    noise = [line.replace("INFO", "ERROR") for line in chatter(200)]
    assert "ERROR bad setting" in chosen([*chatter(50), "ERROR bad setting", *noise])


def test_every_line_is_shown_or_counted():
    log = [*chatter(100), "FATAL no disk", *chatter(100, seed=1)]
    counts = [int(line.split()[1]) if line[0] == "…" else 1 for line in chosen(log)]
    assert sum(counts) == len(log) > len(counts)


def test_a_short_log_is_shown_as_it_is():
    log = [*chatter(25), '{"orders": 3}', "{not json", "level=info msg=bye"]
    assert chosen(log) == tuple(log)


def test_structured_lines_are_unpacked():
    pino = {"level": 50, "time": 1, "err": {"type": "E", "stack": "E: no\n  at x"}, "msg": "died"}
    logfmt = r'ts=1 level=error msg="cannot start" port=80 stack="first\nsecond"'
    assert chosen([json.dumps(pino), logfmt]) == (
        *("ERROR died err.type=E", "E: no", "  at x"),
        *("ERROR cannot start port=80", "first", "second"),
    )


def test_runs_that_differ_only_in_times_do_not_differ():
    assert not differ(["12:00:01 FATAL no 7f3a"], ["hello", "12:00:31 FATAL no 99c1"])
    assert not differ(chosen(crash("rust")), chosen(crash("rust")))
    assert differ(["ERROR no column"], ["ERROR dirty database"])
