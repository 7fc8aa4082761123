"""The apps of a virtual cluster. `cluster.app(get)` says what each GET is answered with."""

from dataclasses import replace

from ciwait.kube.watch.updates import Loaded
from ciwait.logs.sample import tallied
from ciwait.logs.search import Scanner
from ciwait.model.errors import status_of
from ciwait.model.questions import (
    Answer,
    ErrorSample,
    ErrorTally,
    LogScan,
    LogSearch,
    PortQuestion,
    PortState,
)
from ciwait.probes.reads import QuestionRead
from tests.support.pods import container_id
from tests.support.virtual.api import LATENCY, serves

_LONGEST_FOLLOW = 15


def says(status=200, body="", **fields):
    return {"status": status, "body": body, **fields}


@serves(QuestionRead)
def question(reading, read):
    at, cluster = reading.api.clock.now(), reading.cluster
    if isinstance(read.question, LogSearch):
        answer = yield from _search(reading, read, at)
    elif isinstance(read.question, ErrorSample):
        yield LATENCY
        answer = _sample(cluster, read, at)
    elif isinstance(read.question, PortQuestion):
        yield LATENCY
        answer = PortState(at, *cluster.listens(read.question.route))
    elif read.question.route and (problem := _why_rejected(cluster)):
        answer = Answer(at, problem=problem, credentials_rejected=True)
        yield LATENCY
    else:
        answer = Answer(at, **cluster.app(read.question))
        yield LATENCY + cluster.faults.delay_for("app")
    reading.post(Loaded(answer, at))


def _sample(cluster, read, at):
    sample, tally = read.question, replace(read.before or ErrorTally(at), at=at)
    if error := cluster.faults.error_for("logs"):
        return replace(tally, problem=str(error), denied=status_of(error) == 403)
    if not cluster.find(f"/api/v1/namespaces/{sample.namespace}/pods/{sample.pod}"):
        return replace(tally, problem="not found")
    run = container_id({"metadata": {"uid": sample.uid}}, f"{sample.container}/{sample.run}")
    tail = cluster.logs[run][-cluster.lines_kept :]
    return tallied(sample, tally, tail, cluster.time(), is_whole=len(tail) < cluster.lines_kept)


def _why_rejected(cluster):
    error = cluster.faults.error_for("version")
    return f"the server rejects the credentials: {error}" if status_of(error) == 401 else ""


def _search(reading, read, at):
    cluster, search, before = reading.cluster, read.question, read.before or LogScan(at)
    yield LATENCY
    if problem := _why_rejected(cluster):
        return replace(before, at=at, problem=problem, credentials_rejected=True)
    if error := cluster.faults.error_for("logs"):
        status = status_of(error)
        return LogScan(at, problem=str(error), denied=status == 403, is_gone=status == 404)
    run = container_id({"metadata": {"uid": search.uid}}, f"{search.container}/{search.run}")
    while True:
        lines = [text for _, text in cluster.logs[run]]
        scanner = Scanner(search.patterns, LogScan(at))
        scanner.take("".join(f"2030-01-01T00:00:00Z {line}\n" for line in lines))
        scan = scanner.scan()
        if not read.linger:
            yield cluster.faults.delay_for("logs")
            return replace(scan, complete_at=at)
        has_news = (scan.found, scan.too_slow) != (before.found, before.too_slow)
        if has_news or reading.api.clock.now() > at + _LONGEST_FOLLOW:
            return replace(scan, complete_at=before.complete_at)
        yield 0.1
