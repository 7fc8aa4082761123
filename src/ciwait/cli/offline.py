"""What `validate`, `schema` and `judge` print."""

import dataclasses
import json
from collections.abc import Sequence
from typing import Any, Literal, TextIO

from ciwait.config.drafts import BLANK
from ciwait.config.keys.settings import value_of
from ciwait.config.keys.table import KEYS, Key
from ciwait.config.keys.values import DURATION, LANGUAGES
from ciwait.config.problems import refusal
from ciwait.config.waitfile import wait_file_schema
from ciwait.engine.expression_time import ExpressionTime
from ciwait.expr.duration import format_duration
from ciwait.expr.time_limit import metered_by
from ciwait.masking.mask import Mask
from ciwait.masking.shapes import without_credentials, without_query_values
from ciwait.masking.values import secret_values
from ciwait.model.parse import parse_object
from ciwait.model.plan import HttpCheck, KindRule, Logs, MinReady, Plan, Resource, Url, Wait
from ciwait.model.shapes import Json
from ciwait.model.text import plural
from ciwait.report.stream import Stream, defuse, inert_json
from ciwait.report.text import one_line
from ciwait.rules.objects.readiness import judge_offline

_PLAN_VERSION = 1
_ALWAYS_SHOWN = ("state", "timeout")


def print_schema(out: TextIO) -> None:
    try:
        out.write(json.dumps(wait_file_schema(), indent=2) + "\n")
        out.flush()
    except BrokenPipeError:  # `ciwait schema | head`
        pass
    except OSError as error:
        raise refusal(f"cannot write the schema: {error.strerror}", None, "") from None


def print_plan(plan: Plan, format: Literal["text", "json"], out: TextIO) -> None:
    if format == "json":
        Stream(out).write(inert_json(_plan_json(plan), indent=2))
    else:
        Stream(out).write("".join(_inert(line) + "\n" for line in _plan_lines(plan)))


def _plan_json(plan: Plan) -> Json:
    """Without files or lines, so that equal inputs give equal plans."""
    return {
        "version": _PLAN_VERSION,
        "waits": [_wait_json(wait) for wait in plan.waits],
        "all": _wait_json(plan.sweep) | {"resource": None} if plan.sweep else None,
        "skip": plan.skips,
        "rules": [
            {
                "group": rule.group,
                "kind": rule.kind,
                "current": rule.current,
                "failed": rule.failed,
                "inProgress": rule.in_progress,
            }
            for rule in plan.rules
        ],
    }


def _wait_json(wait: Wait) -> Json:
    return (
        {"name": wait.name}
        | {key.name: _key_json(wait, key) for key in KEYS.values()}
        | {
            "origin": wait.origin,
            "skip": wait.skip,
            "probe-patience": dict(wait.probe_patience),
            "manifest-images": dict(wait.manifest_images),
            "cleans-itself-up": wait.cleans_itself_up,
            "one-of-several": wait.one_of_several,
        }
    )


def _key_json(wait: Wait, key: Key) -> Any:
    value = value_of(wait, key)
    if key.name == "state":
        return wait.state if wait.checks else wait.goal
    if key.name in LANGUAGES:
        return [check.text for check in value]
    if key.name == "fail-on":
        log_lines = [{"log-line": pattern} for pattern in wait.fail_on_log_line]
        return [{check.language: check.text} for check in value] + log_lines
    if key.name == "http":
        return [_http_json(check, wait.resource) for check in value]
    if key.name == "context":
        return value or None
    if isinstance(value, Url):
        return {"url": value.name}
    if isinstance(value, MinReady):
        return f"{value.amount}%" if value.percent else value.amount
    if isinstance(value, Resource | Logs):
        return _fields_json(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _http_json(check: HttpCheck, resource: Resource) -> Json:
    """Of headers, only the names."""
    path = check.path or (None if isinstance(resource, Url) else "/")
    fields = {
        "path": path and without_query_values(path),
        "port": check.port,
        "scheme": check.scheme,
        "status": check.status or "2xx",
        "contains": check.contains,
        "jsonpath": [each.text for each in check.jsonpath],
        "headers": [name for name, _ in check.headers],
        "insecure": check.insecure,
    }
    return {name: value for name, value in fields.items() if value}


def _fields_json(value: Resource | Logs) -> Json:
    names = (field.name for field in dataclasses.fields(value) if field.repr)
    fields = {name.replace("_", "-"): getattr(value, name) for name in names}
    if isinstance(value, Logs):
        fields["container-regex"] = dict(value.container_regex)
        fields["container-skip-regex"] = dict(value.container_skip_regex)
    return fields


def _plan_lines(plan: Plan) -> list[str]:
    lines = [f"warning: {warning}" for warning in plan.warnings]
    for wait in plan.waits:
        lines += [
            f"{wait.name}  ({wait.location})" if wait.location else wait.name,
            *_details(wait),
        ]
    if plan.sweep:
        lines += ["every workload  (--all)", *_details(plan.sweep)]
        lines += [f"  skip: {pattern}" for pattern in plan.skips]
    lines += [f"rule for {rule.kind}.{rule.group}".rstrip(".") for rule in plan.rules]
    totals = [f"{len(plan.waits)} {plural('wait', len(plan.waits))}"] if plan.waits else []
    totals += ["every workload found"] if plan.sweep else []
    totals += ["whatever was deployed"] if plan.release else []
    return [*lines, f"valid: {' and '.join(totals)}"]


def _details(wait: Wait) -> list[str]:
    if wait.skip:
        return [f"  skipped: {wait.skip}"]
    lines = [] if wait.origin == "all" else [f"  resource: {_resource_text(wait.resource)}"]
    for key in KEYS.values():
        if key.name in ("name", "resource"):
            continue
        if key.name in _ALWAYS_SHOWN or _key_json(wait, key) != _key_json(BLANK, key):
            lines += [f"  {key.name}: {text}" for text in _key_texts(wait, key)]
    return lines


def _resource_text(resource: Resource) -> str:
    if isinstance(resource, Url):
        return f"{resource.name}, asked from this machine"
    kind = ".".join(filter(None, (resource.kind, resource.version, resource.group)))
    return f"{kind}/{resource.name}" if resource.name else kind


def _key_texts(wait: Wait, key: Key) -> list[str]:
    value = _key_json(wait, key)
    if value is None:
        return []
    if key.type.metavar == DURATION.metavar:
        return [format_duration(value)]
    if key.name == "logs":
        usual = _fields_json(BLANK.logs)
        value = {name: part for name, part in value.items() if part != usual[name]}
    parts = value if isinstance(value, list | tuple) else [value]
    return [_value_text(part) for part in parts]


def _value_text(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{name}={_value_text(part)}" for name, part in value.items())
    return value if isinstance(value, str) else json.dumps(value)


def _inert(line: str) -> str:
    """One line of printable text, which no CI system takes for a command."""
    if not line.isprintable():
        line = "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)
    return defuse(without_credentials(line))


def print_verdicts(
    documents: Sequence[Json], rules: Sequence[KindRule], format_: str, out: TextIO
) -> int:
    stream, all_ready, mask = Stream(out), True, Mask(secret_values(*documents))
    for document in documents:
        obj = parse_object(document)
        with metered_by(ExpressionTime()):
            verdict = judge_offline(obj, rules)
        all_ready &= verdict.state == "ready"
        message = mask.clean("; ".join((verdict.message, *verdict.notes, *verdict.warnings)))
        if format_ == "json":
            fields = {"kind": obj.kind, "name": obj.name, "state": verdict.state}
            stream.write(inert_json(fields | {"message": message}))
        else:
            line = f"{verdict.state:<8} {obj.ref.rstrip('/')}  {message}"
            stream.write(defuse(one_line(line)) + "\n")
    stream.flush()
    return 0 if all_ready else 1
