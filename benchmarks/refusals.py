"""Checks that the installed ciwait refuses oversized or empty input within 30 s and 1 GB.

    python -m benchmarks.refusals [WORD...]

Runs each input whose name has one of the words, and exits 1 on a miss. Needs no cluster.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import CIWAIT, Row

MOST_SECONDS, MOST_MB = 30, 1000
# A child's peak memory starts at its parent's, so a small process stands between.
MEASURE = """
import os, sys
_, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(os.waitstatus_to_exitcode(status), used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
SIZE = 60 * 2**20
VALUES, OBJECT, WAITS = "7,000,000 values", "1,000,000 values", "20,000 waits"
DOCUMENTS, EMPTY, TEXT = "100,000 documents", "empty input", "plain text"

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c@\n"
DENSE = "x: [" + "0," * 1500 + "]\n"
JSON_HEAD = '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c@"},"data":'
SERVICE = (
    """\
apiVersion: v1
kind: Service
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"v1","kind":"Service","metadata":{"annotations":{},"name":"web-@"}}
    note: 'it''s long: so kubectl folds it
      over two lines'
  creationTimestamp: "2026-01-01T00:00:00Z"
  name: web-@
  resourceVersion: "@"
spec:
  ports:
"""
    + 30 * "  - name: http-@\n    port: 80\n    protocol: TCP\n"
)


def copies(text, count, separator=""):
    return separator.join(text.replace("@", str(number)) for number in range(count))


def filled(line, before="", after=""):
    return before + line * (SIZE // len(line)) + after


def block_list(item, count=19_500):
    entry = "- " + item.rstrip("\n").replace("\n", "\n  ") + "\n"
    return "apiVersion: v1\nitems:\n" + copies(entry, count) + "kind: List\n"


def list_with(pair):
    """Just past the limit of values, and within all the others."""
    return block_list(HEAD + copies(pair, 176))


def flow_list(item):
    return '{"kind":"List","items":[' + copies(item, 19_500, ",") + "]}"


def json_item():
    data = {f"k{number}": "v" for number in range(176)}
    return JSON_HEAD + json.dumps(data) + "}"


# Each input, and what its refusal must say.
INPUTS = {
    "newlines": (lambda: filled("\n"), EMPTY),
    "CRLF newlines": (lambda: filled("\r\n"), EMPTY),
    "spaces": (lambda: filled(" "), EMPTY),
    "comments": (lambda: filled("#\n"), EMPTY),
    "numbered comments": (lambda: copies("# @\n", 6_000_000), EMPTY),
    "one long comment": (lambda: filled("# a, b"), EMPTY),
    "an empty JSON list of newlines": (lambda: filled("\n", "[", "]"), "no waits"),
    "one word, then newlines": (lambda: filled("\n", "word"), TEXT),
    "newlines between two words": (lambda: filled("\n", "one", "two"), TEXT),
    "one key, then newlines": (lambda: filled("\n", "a: b"), "neither a manifest"),
    "lines of words": (lambda: filled("some words\n"), TEXT),
    "empty documents": (lambda: filled("---\n"), DOCUMENTS),
    "lines of {}": (lambda: filled("{}\n"), DOCUMENTS),
    "open brackets": (lambda: filled("["), "levels deep"),
    "a plain List": (lambda: list_with("k@: v\n"), VALUES),
    "a List with anchors": (lambda: list_with("k@: &a@ v\n"), VALUES),
    "a List of short lines": (lambda: block_list(HEAD + "x:\n" + "- 0\n" * 352), VALUES),
    "a flow List": (lambda: flow_list("{kind: A, x: [" + "a, 'b', " * 180 + "]}"), VALUES),
    "a JSON List on one line": (lambda: flow_list(json_item()), VALUES),
    "a List of nested lists": (lambda: flow_list("[" + "[[[[]]]]," * 90 + "0]"), "lists and"),
    "20,001 dense documents": (lambda: copies(HEAD + DENSE, 20_001, "---\n"), VALUES),
    "kubectl's List of 20,001 Services": (lambda: block_list(SERVICE, 20_001), WAITS),
    "20,001 documents": (lambda: copies(SERVICE, 20_001, "---\n"), WAITS),
    "20,001 JSON lines": (lambda: copies(json_item(), 20_001, "\n"), VALUES),
    "one object of many keys": (lambda: copies("k@: v\n", 4_000_000), OBJECT),
    "one object with a long JSON list": (lambda: filled("0,", JSON_HEAD + "[", "0]}"), OBJECT),
}


def refuse(name):
    """The CPU seconds and megabytes that it took."""
    make, expected = INPUTS[name]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.yaml")
        path.write_bytes(make().encode())
        command = [sys.executable, "-SI", "-c", MEASURE, CIWAIT, "validate", "-f", path]
        ended = subprocess.run(command, capture_output=True, text=True, check=True)
    code, seconds, kibibytes = ended.stdout.split()[-3:]
    assert code == "2", name
    assert expected in ended.stderr, f"{name}: {ended.stderr[:300]}"
    return float(seconds), int(kibibytes) * 1024 / 1e6


def row(work, seconds, megabytes):
    met = seconds <= MOST_SECONDS and megabytes <= MOST_MB
    target = f"{MOST_SECONDS} s, {MOST_MB} MB"
    return Row(work, "", f"{seconds:.1f} s, {megabytes:.0f} MB", target, met)


class Refusals:
    def refusals(self):
        seconds, megabytes = zip(*map(refuse, INPUTS), strict=True)
        work = f"The most that refusing one of {len(INPUTS)} oversized or empty inputs takes"
        yield row(f"{work} (CPU time)", max(seconds), max(megabytes))


def main(words):
    names = [name for name in INPUTS if not words or any(word in name for word in words)]
    if not names:
        sys.exit(f"No such input. There are: {'; '.join(INPUTS)}")
    print("| Input | CPU time and memory | Met |\n|---|---|---|")
    missed = False
    for name in names:
        result = row(name, *refuse(name))
        print(f"| {name} | {result.ours} | {'yes' if result.met else 'NO'} |", flush=True)
        missed |= not result.met
    sys.exit(missed)


if __name__ == "__main__":
    main(sys.argv[1:])
