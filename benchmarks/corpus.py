"""Score the readiness rules on labelled objects: `python benchmarks/corpus.py cases.jsonl`.

Each line of the file is `{"label": ..., "object": ...}`, with Argo CD's health names as labels.
"""

import argparse
import hashlib
import json
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ciwait.model.assessment import Verdict
from ciwait.model.objects import Obj
from ciwait.model.parse import parse_object
from ciwait.rules.objects.readiness import judge_offline

PARTS = ("tune", "held-out")
MEASURES = ("accuracy", "false green", "healthy passed", "wrongly failed")


class Case(NamedTuple):
    line: int
    label: str
    obj: Obj
    verdict: Verdict

    @property
    def part(self) -> str:
        """Whole vendors go to one side, since a vendor's kinds share their conventions."""
        vendor = ".".join(self.obj.group.split(".")[-2:])
        return PARTS[hashlib.sha256(f"ciwait:{vendor}".encode()).digest()[0] % 2]

    @property
    def measures(self) -> dict[str, bool]:
        """The measures that this case counts towards, and whether it is a hit in each."""
        passed, healthy = self.verdict.state == "ready", self.label == "Healthy"
        hits = {"accuracy": passed == healthy}
        if self.label in ("Progressing", "Degraded"):
            hits["false green"] = passed
        if healthy:
            hits["healthy passed"] = passed
        if self.label in ("Healthy", "Progressing"):
            hits["wrongly failed"] = self.verdict.state == "failed"
        return hits


def read_cases(path: Path) -> list[Case]:
    cases = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        try:
            record = json.loads(line)
            label, obj = record["label"], parse_object(dict(record["object"]))
        except (ValueError, KeyError, TypeError):
            raise SystemExit(f"{path}:{number}: want JSON with a label and an object") from None
        cases.append(Case(number, label, obj, judge_offline(obj)))
    return cases


def score_row(name: str, cases: list[Case]) -> str:
    counts = Counter(item for case in cases for item in case.measures.items())
    cells = [name]
    for measure in MEASURES:
        hits, total = counts[measure, True], counts[measure, True] + counts[measure, False]
        cells.append(f"{hits / total:.1%} ({hits}/{total})" if total else "none")
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="cases.jsonl, or the folder that holds it")
    parser.add_argument("--part", choices=PARTS, help="score only these vendors")
    parser.add_argument("--misses", action="store_true", help="list verdicts that miss the label")
    arguments = parser.parse_args()
    path = arguments.corpus / "cases.jsonl" if arguments.corpus.is_dir() else arguments.corpus
    try:
        cases = [case for case in read_cases(path) if arguments.part in (None, case.part)]
    except (OSError, UnicodeError) as error:
        raise SystemExit(f"cannot read {path}: {error}") from None

    print(f"| vendors | {' | '.join(MEASURES)} |\n{'|---' * (len(MEASURES) + 1)}|")
    for part in [arguments.part] if arguments.part else PARTS:
        print(score_row(part, [case for case in cases if case.part == part]))
    if not arguments.part:
        print(score_row("all", cases))
    for case in cases if arguments.misses else ():
        if not case.measures["accuracy"] or case.measures.get("wrongly failed"):
            kind, verdict = f"{case.obj.kind}.{case.obj.group}", case.verdict
            print(
                f"{case.line}: {kind} is labelled {case.label}; {verdict.state}: {verdict.message}"
            )


if __name__ == "__main__":
    main()
