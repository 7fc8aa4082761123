"""Following a log, in cases that the stand-in node cannot bring about at will."""

from types import SimpleNamespace

import pytest

from ciwait.kube.logs import Follower
from ciwait.kube.reader import Reader
from ciwait.kube.updates import Printed
from ciwait.model.query import LogRequest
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
