"""The questions put to apps: their latest answers, and a bounded number of reads for the next.

These are not subscriptions, since an app that is slow or down says nothing about its cluster.
"""

from typing import Any, TypeVar, cast

from ciwait.cache.inbox import Recipient
from ciwait.cache.subscription import Host, Listener
from ciwait.kube.api import Reading
from ciwait.kube.watch.updates import Loaded, Refused, Update
from ciwait.model.questions import Question
from ciwait.probes.reads import QuestionRead

T = TypeVar("T")

MOST_AT_ONCE = 16
MOST_LINGERING = 16  # besides those; any more are read to the end, and asked again


class Inquiries:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._answers: dict[Question[Any], object] = {}
        self._listeners: dict[Question[Any], set[Listener]] = {}
        self._queued: dict[Question[Any], None] = {}
        self._running: dict[Question[Any], _Inquiry] = {}
        self._lingering: dict[Question[Any], _Inquiry] = {}

    def answer(self, question: Question[T], listener: Listener) -> T | None:
        """The listener is touched by the next one."""
        self._listeners.setdefault(question, set()).add(listener)
        return cast("T | None", self._answers.get(question))

    def ask(self, question: Question[Any], *, linger: bool) -> None:
        if question in self._running or question in self._queued:
            return
        if linger and question in self._lingering:
            return
        if linger and len(self._lingering) < MOST_LINGERING:
            self._lingering[question] = self._start(question, linger=True)
            return
        if slow := self._lingering.pop(question, None):
            slow.reading.stop()
        self._queued[question] = None
        self._start_queued()

    def on_update(self, inquiry: "_Inquiry", update: Update) -> None:
        question = inquiry.question
        under_way = self._lingering if question in self._lingering else self._running
        if under_way.get(question) is not inquiry:
            return
        if isinstance(update, Refused):  # a read reports every failure that it foresees
            raise update.error
        assert isinstance(update, Loaded)
        del under_way[question]
        self._answers[question] = update.value
        for listener in self._listeners.pop(question, ()):
            listener.touch()
        self._start_queued()

    def close(self) -> None:
        for inquiry in (*self._running.values(), *self._lingering.values()):
            inquiry.reading.stop()

    def _start_queued(self) -> None:
        while self._queued and len(self._running) < MOST_AT_ONCE:
            question = next(iter(self._queued))
            del self._queued[question]
            self._running[question] = self._start(question, linger=False)

    def _start(self, question: Question[Any], *, linger: bool) -> "_Inquiry":
        read = QuestionRead(question, self._answers.get(question), linger)
        return _Inquiry(self, self._host, read)


class _Inquiry(Recipient):
    def __init__(self, owner: Inquiries, host: Host, read: QuestionRead) -> None:
        self._owner, self.question = owner, read.question
        self.reading: Reading = host.start(read, self)

    def receive(self, update: Update) -> None:
        self._owner.on_update(self, update)
