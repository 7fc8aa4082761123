"""Reading a log, in cases that the stand-in node cannot bring about at will."""

from types import SimpleNamespace

import pytest

from ciwait.kube.watch.reader import Reader
from ciwait.kube.watch.updates import Printed
from ciwait.logs.follow import Follower
from ciwait.logs.read import ExcerptRead
from ciwait.model.questions import UNREAD, LogRequest
from ciwait.model.shapes import as_time


def printed(follower, transport):
    updates = []
    client = SimpleNamespace(transport=transport, now=lambda: 0)
    follower.run(Reader(client, follower.run, updates.append))
    return [line for update in updates if isinstance(update, Printed) for line in update.lines]


@pytest.mark.parametrize("local", ["T07:00:0{}.5-05:00", "T20:00:0{}.5+08:00", "T12:00:0{}.5Z"])
def test_a_timestamp_is_read_with_its_offset(local):
    body = "".join(f"2030-01-01{local.format(second)} at {second}\n" for second in (1, 3))
    stream = SimpleNamespace(chunks=lambda: iter([body.encode()]))
    transport = SimpleNamespace(stream=lambda *_, **__: stream)
    follower = Follower(LogRequest("n", "p", "c"), as_time("2030-01-01T12:00:02Z"))
    follower.finished = True
    assert printed(follower, transport) == ["at 3"]


def test_a_restart_after_a_stream_that_ended_quietly_loses_no_line():
    """A stream that ciwait hangs up on ends without an error, and the status may lag."""
    answers = {"follow": [1, 3], "previous": [2]}

    def stream(_, parameters, **__):
        second = answers["follow" if "follow" in parameters else "previous"].pop(0)
        follower.finished = second == 3
        return SimpleNamespace(
            chunks=lambda: iter([b"2030-01-01T12:00:0%dZ %d\n" % (second, second)])
        )

    follower = Follower(LogRequest("n", "p", "c"), 0)
    transport = SimpleNamespace(stream=stream)
    assert printed(follower, transport) == ["1", "2", "3"]


def excerpt(lines, **options):
    """From a server that applies its limits as a kubelet does: the bytes cut off the end."""
    sent, updates = [], []

    def body(_, parameters, __):
        tail = lines[-int(parameters.get("tailLines", 0)) :]
        sent.append("\n".join([*tail, ""]).encode()[: int(parameters["limitBytes"])])
        return sent[-1]

    read = ExcerptRead(LogRequest("n", "p", "c", **options))
    read.run(Reader(SimpleNamespace(body=body, now=lambda: 0), read.run, updates.append))
    assert sum(map(len, sent)) < 40 << 20
    return updates[0].value.lines


@pytest.mark.parametrize("options", [{"tail": 20}, {"tail": 2000, "with_start": True}])
@pytest.mark.parametrize(("count", "size"), [(1, 5 << 20), (1, 20 << 20), (19, 1 << 20)])
def test_the_end_of_a_huge_log_is_read(options, count, size):
    assert (
        excerpt(["ERROR old", *["x" * size] * count, "ERROR last"], **options)[-1] == "ERROR last"
    )


def test_the_start_of_a_long_log_is_read_too_and_the_gap_is_marked():
    log = [f"line {number}" for number in range(10_000)]
    lines = excerpt(log, tail=2000, with_start=True)
    gap = lines.index(UNREAD)
    assert gap > 100
    assert lines == (*log[:gap], UNREAD, *log[-2000:])


def test_a_finished_containers_filtered_lines_are_read_without_a_pause():
    body = b"2030-01-01T12:00:01Z INFO\n" * 60_000 + b"2030-01-01T12:00:02Z WARN slow\n"
    stream = SimpleNamespace(chunks=lambda: iter([body[:-7], body[-7:]]))
    client = SimpleNamespace(transport=SimpleNamespace(stream=lambda *_, **__: stream), now=int)
    follower, updates, pauses = Follower(LogRequest("n", "p", "c", regex="WARN"), 0), [], []
    follower.finished = True
    reader = Reader(client, follower.run, updates.append)
    reader.sleep = pauses.append
    follower.run(reader)
    assert (updates[0], sum(pauses)) == (Printed(("WARN slow",)), 0)
