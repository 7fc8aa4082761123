"""How soon the installed ciwait refuses input that is oversized or empty. Needs no cluster.

    python -m benchmarks.refusals [WORD...]

Prints the CPU time for each input whose name has one of the words, and exits 1 on a miss.
"""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import CIWAIT, Row

MOST_SECONDS = 3
SIZE = 60 * 2**20
VALUES, OBJECT, WAITS = "7,000,000 values", "1,000,000 values", "20,000 waits"
DOCUMENTS, EMPTY, TEXT = "100,000 documents", "empty input", "plain text"

HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c@\n"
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


def flow_list(item, separator=","):
    return '{"kind":"List","items":[' + copies(item, 19_500, separator) + "]}"


def json_item(indent=None):
    data = {f"k{number}": "v" for number in range(176)}
    return JSON_HEAD + json.dumps(data, indent=indent) + "}"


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
    "a List with quotes": (lambda: list_with('k@: "v\'@"\n'), VALUES),
    "a List with comments": (lambda: list_with("k@: v # a: b\n"), VALUES),
    "a List with block scalars": (lambda: list_with("k@: |\n - v\n"), VALUES),
    "a List with anchors": (lambda: list_with("k@: &a@ v\n"), VALUES),
    "a List with CRLF": (lambda: list_with("k@: 'v'\n").replace("\n", "\r\n"), VALUES),
    "a List of short lines": (lambda: block_list(HEAD + "x:\n" + "- 0\n" * 352), VALUES),
    "a flow List": (lambda: flow_list("{kind: A, x: [" + "a, 'b', " * 180 + "]}"), VALUES),
    "a JSON List on one line": (lambda: flow_list(json_item()), VALUES),
    "an indented JSON List": (lambda: flow_list(json_item(2), ",\n"), VALUES),
    "kubectl's List of 20,001 Services": (lambda: block_list(SERVICE, 20_001), WAITS),
    "20,001 documents": (lambda: copies(SERVICE, 20_001, "---\n"), WAITS),
    "20,001 JSON lines": (lambda: copies(json_item(), 20_001, "\n"), WAITS),
    "one object of many keys": (lambda: copies("k@: v\n", 4_000_000), OBJECT),
    "one object with a long JSON list": (lambda: filled("0,", JSON_HEAD + "[", "0]}"), OBJECT),
}


def refusal_time(name, path):
    make, expected = INPUTS[name]
    path.write_bytes(make().encode())
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ended = subprocess.run(
        [CIWAIT, "validate", "-f", path], capture_output=True, text=True, check=False
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert ended.returncode == 2, name
    assert expected in ended.stderr, f"{name}: {ended.stderr[:300]}"
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def refusal_times(names):
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            yield refusal_time(name, Path(folder, "input.yaml")), name


class Refusals:
    def refusals(self):
        seconds, name = max(refusal_times(INPUTS))
        work = f"The slowest of {len(INPUTS)} oversized or empty inputs to be refused (CPU time)"
        yield Row(
            work, "", f"{seconds:.1f} s ({name})", f"{MOST_SECONDS} s", seconds <= MOST_SECONDS
        )


def main(words):
    names = [name for name in INPUTS if not words or any(word in name for word in words)]
    if not names:
        sys.exit(f"No such input. There are: {'; '.join(INPUTS)}")
    print(f"| Input | CPU time | Within {MOST_SECONDS} s |\n|---|---|---|")
    missed = False
    for seconds, name in refusal_times(names):
        met = seconds <= MOST_SECONDS
        print(f"| {name} | {seconds:.1f} s | {'yes' if met else 'NO'} |", flush=True)
        missed |= not met
    sys.exit(missed)


if __name__ == "__main__":
    main(sys.argv[1:])
