"""Tallies the errors in a bounded sample of a container's log. Each read adds to the last."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from ciwait.expr.patterns import first_match
from ciwait.expr.time_limit import TooSlow
from ciwait.kube.watch.client import Client
from ciwait.logs.errors import errors_in
from ciwait.logs.excerpt.choice import chosen
from ciwait.logs.read import is_gone, log_path
from ciwait.model.errors import ClusterError, status_of
from ciwait.model.questions import ErrorSample, ErrorTally, Recurring
from ciwait.model.shapes import as_time

# The first read of a pod that ran before the deploy is all that is known of its past.
# Each is the lines, the bytes, and the share of the run's budget that it must leave.
_OF_THE_PAST, _OF_THE_PRESENT = (5000, 1 << 20, 0.33), (1000, 1 << 18, 0.0)
_SPARE = (1000, 1 << 18, 0.67)
_MOST_SHAPES = 200


def sample_errors(sample: ErrorSample, before: ErrorTally | None, client: Client) -> ErrorTally:
    at, now = client.now(), time.monotonic() + client.clock.offset
    tally = replace(before or ErrorTally(at), at=at, problem="")
    usual = _OF_THE_PAST if sample.split_at and not before else _OF_THE_PRESENT
    most_lines, most_bytes, leaving = _SPARE if sample.is_spare else usual
    if not (size := client.log_budget.take(most_bytes, leaving=leaving)):
        return replace(tally, problem="the release logs more than ciwait reads")
    lines = most_lines * size // most_bytes
    parameters = {"container": sample.container, "timestamps": "true", "tailLines": str(lines)}
    parameters["limitBytes"] = str(size)
    if tally.read_to:
        since = datetime.fromtimestamp(tally.read_to, UTC)
        parameters["sinceTime"] = since.strftime("%Y-%m-%dT%H:%M:%SZ")
    body = b""
    try:
        body = client.body(log_path(sample.namespace, sample.pod), parameters, "*/*")
    except ClusterError as error:
        return replace(tally, problem=str(error), denied=status_of(error) == 403)
    finally:
        client.log_budget.give_back(size - len(body))
    if is_gone(text := body.decode(errors="replace")):
        return replace(tally, problem="the node no longer has it")
    parts = (line.partition(" ") for line in text.split("\n")[:-1])
    stamped = [(moment, line) for stamp, _, line in parts if (moment := as_time(stamp))]
    is_whole = len(stamped) < lines and len(body) < size
    return tallied(sample, tally, stamped, now, is_whole=is_whole)


def tallied(
    sample: ErrorSample,
    tally: ErrorTally,
    stamped: Sequence[tuple[float, str]],
    now: float,
    *,
    is_whole: bool,
) -> ErrorTally:
    """`is_whole`: the lines are all that was logged since the last read."""
    news = [each for each in stamped if each[0] > tally.read_to]
    start, end = tally.covered_to or sample.started, now
    if not is_whole and news:
        start, end = news[0][0], news[-1][0]
    earlier, later = dict(tally.earlier), dict(tally.later)
    for error in errors_in(news):
        counted = earlier if error.at < sample.split_at else later
        if known := counted.get(error.shape):
            counted[error.shape] = known._replace(times=known.times + 1, last=error.at)
        elif len(counted) < _MOST_SHAPES and not _is_accepted(error.lines, sample.ignored):
            lines = chosen(error.lines)
            counted[error.shape] = Recurring(1, error.at, error.at, lines, error.has_trace)
    split = min(max(sample.split_at, start), max(end, start))
    return replace(
        tally,
        earlier=earlier,
        later=later,
        seconds_earlier=tally.seconds_earlier + split - start,
        seconds_later=tally.seconds_later + max(end - split, 0),
        read_to=max([tally.read_to, *(at for at, _ in news)]),
        covered_to=now,
    )


def _is_accepted(lines: Sequence[str], patterns: Sequence[str]) -> bool:
    with suppress(TooSlow):
        return any(first_match(pattern, lines) is not None for pattern in patterns)
    return False
