"""`ciwait judge`: is each saved object ready, and why?"""

from collections.abc import Sequence
from typing import TextIO

from ciwait.engine.expression_time import ExpressionTime
from ciwait.expr.effort import metered_by
from ciwait.model.parse import parse_object
from ciwait.model.plan import KindRule
from ciwait.model.shapes import Json
from ciwait.report.stream import Stream, defuse, inert_json
from ciwait.report.text import one_line
from ciwait.rules.objects.readiness import judge_offline


def print_verdicts(
    documents: Sequence[Json], rules: Sequence[KindRule], format_: str, out: TextIO
) -> int:
    stream, all_ready = Stream(out), True
    for document in documents:
        obj = parse_object(document)
        with metered_by(ExpressionTime()):
            verdict = judge_offline(obj, rules)
        all_ready &= verdict.state == "ready"
        message = "; ".join((verdict.message, *verdict.notes, *verdict.warnings))
        if format_ == "json":
            fields = {"kind": obj.kind, "name": obj.name, "state": verdict.state}
            stream.write(inert_json(fields | {"message": message}))
        else:
            line = f"{verdict.state:<8} {obj.ref.rstrip('/')}  {message}"
            stream.write(defuse(one_line(line)) + "\n")
    stream.flush()
    return 0 if all_ready else 1
