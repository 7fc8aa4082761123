"""Is an answer the one that a check wants? And how is it shown?"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from http import HTTPStatus
from typing import NamedTuple

from ciwait.expr.evaluation import evaluate_path, values_at
from ciwait.expr.jsonpath import parse_jsonpath
from ciwait.expr.wording import shorten, show
from ciwait.masking.mask import Mask
from ciwait.masking.shapes import without_query_values
from ciwait.masking.values import known
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.kinds import SECRET, Kind
from ciwait.model.plan import Wait
from ciwait.model.questions import Answer
from ciwait.model.records import Detail
from ciwait.rules.app_checks.requests import AppRequest

_SHOWN_LINES, _SHOWN_CHARACTERS = 10, 1000
_ON_LOOPBACK = "the app listens on 127.0.0.1 only, where no other pod can reach it"
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_LONGEST = 1 << 16  # as JSON; a CI system takes about a megabyte of outputs


class AnswerVerdict(NamedTuple):
    request: AppRequest
    answer: Answer
    cause: Cause | None  # None: as wanted
    message: str
    values: Sequence[Sequence[object]] = ()  # what each `jsonpath` found


def judge_answer(request: AppRequest, answer: Answer) -> AnswerVerdict:
    def verdict(
        cause: Cause | None, text: str, values: Sequence[Sequence[object]] = ()
    ) -> AnswerVerdict:
        message = f"{request.brief} {_hidden(text, request)}"
        return AnswerVerdict(request, answer, cause, message, values)

    check, said = request.check, f"answers {answer.status}"
    if answer.only_on_loopback:
        return verdict(Cause.HTTP_NO_ANSWER, f"is refused: {_ON_LOOPBACK}")
    if not answer.status:
        return verdict(Cause.HTTP_NO_ANSWER, f"gets no answer: {answer.problem}")
    if answer.status not in (check.status or range(200, 300)):
        wanted = " or ".join(map(str, check.status)) or "2xx"
        where = f" to {_destination(answer, request)}" if answer.location else ""
        return verdict(Cause.HTTP_STATUS, f"{said}{where}, want {wanted}")
    part = "the first MiB of its body" if answer.is_cut else "its body"
    if lacking := [text for text in check.contains if text not in answer.body]:
        return verdict(Cause.HTTP_CONTENT, f"{said}, but {part} lacks {show(lacking[0])}")
    if not check.jsonpath:
        return verdict(None, said)
    try:
        document = _document(answer.body)
        shown = _without_secrets(document, request) if request.secrets else document
    except (ValueError, RecursionError):
        return verdict(Cause.HTTP_CONTENT, f"{said}, but {part} is not JSON")
    paths = [parse_jsonpath(each.text) for each in check.jsonpath]
    values = [values_at(path, shown) for path in paths]
    for path in paths:
        if not evaluate_path(path, document).holds:
            seen = evaluate_path(path, shown).seen
            return verdict(Cause.HTTP_CONTENT, f"{said}, but {seen}", values)
    return verdict(None, said, values)


def exchange_of(verdict: AnswerVerdict) -> Iterator[Detail]:
    request, answer = verdict.request, verdict.answer
    way = "through a port-forward" if answer.forwarded else "through the API server"
    names = ", ".join(name for name, _ in request.get.headers)
    parts = (
        f"GET {request.url}",
        way if request.get.route else "from the runner",
        names and f"with {names}",
    )
    yield Detail("request", ", ".join(filter(None, parts)))
    if answer.only_on_loopback:
        yield Detail("answer", "refused on the pod's address, but not by a port-forward")
        yield Detail("note", "make the app listen on 0.0.0.0 or ::")
    elif answer.status:
        status = f"{answer.status} {_PHRASES.get(answer.status, '')}".strip()
        if answer.location:
            status += f", to {_destination(answer, request)}; set status to accept a redirect"
        body = shorten(_hidden(answer.body, request).strip(), _SHOWN_CHARACTERS)
        lines = [line for line in body.splitlines() if line.strip()][:_SHOWN_LINES]
        yield Detail("answer", status if lines else f"{status}, with no body", tuple(lines))


def _destination(answer: Answer, request: AppRequest) -> str:
    target = shorten(without_query_values(_hidden(answer.location, request)))
    return re.sub(r"//[^/]*@", "//", target)


def _document(body: str) -> object:
    """What JSON cannot hold stays text, as the values go into reports."""

    def number(text: str) -> float | str:
        return float(text) if abs(float(text)) < float("inf") else text

    return json.loads(body.removeprefix("\ufeff"), parse_constant=str, parse_float=number)


def _without_secrets(value: object, request: AppRequest) -> object:
    if isinstance(value, dict):
        return {key: _without_secrets(item, request) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_secrets(item, request) for item in value]
    return _hidden(value, request) if isinstance(value, str) else value


def _hidden(text: str, request: AppRequest) -> str:
    return _mask_for(request.secrets).without_values(text)


@lru_cache(maxsize=64)
def _mask_for(secrets: tuple[str, ...]) -> Mask:
    return Mask(known(*secrets))


def values_seen(assessment: Assessment, wait: Wait, kind: Kind | None) -> tuple[object, ...]:
    """One for each check, in order: those on the objects, and then those under `http`."""
    if kind is None or kind.name == SECRET.name:
        return assessment.http_values
    paths = [parse_jsonpath(check.text) for check in wait.checks if check.language == "jsonpath"]
    # Findings may also be about the owners of the matched objects, or about what they deploy.
    objects = [finding.obj for finding in assessment.findings if finding.obj.kind == kind.name]
    objects.sort(key=lambda obj: (obj.namespace, obj.name))
    found = ([value for obj in objects for value in values_at(path, obj.raw)] for path in paths)
    return (*map(as_one_value, found), *assessment.http_values)


def as_one_value(matches: Sequence[object]) -> object:
    """None for no match, and a list for several."""
    value = matches[0] if len(matches) == 1 else list(matches) or None
    try:
        return value if len(json.dumps(value)) <= _LONGEST else None
    except RecursionError:
        return None
