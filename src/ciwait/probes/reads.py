"""A question put to an app, as a read: through its cluster, or from this machine."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ciwait.kube.api import ClusterApi, Read, Reading
from ciwait.kube.clocks import Clock
from ciwait.kube.watch.reader import Reader
from ciwait.kube.watch.updates import Loaded, Refused, Update
from ciwait.logs.sample import sample_errors
from ciwait.logs.search import search_log
from ciwait.model.questions import (
    Answer,
    ErrorSample,
    ErrorTally,
    Get,
    LogScan,
    LogSearch,
    PortQuestion,
    PortState,
    Question,
)
from ciwait.probes.in_cluster import ask_in_cluster
from ciwait.probes.listening import try_port
from ciwait.probes.url import UrlClient


@dataclass(frozen=True, slots=True)
class QuestionRead:
    question: Question[Any]
    before: Any  # its last answer, if any
    linger: bool

    def run(self, reader: Reader) -> None:
        question = self.question
        answer: Answer | LogScan | ErrorTally | PortState
        if isinstance(question, LogSearch):
            answer = search_log(question, self.before, reader, follow=self.linger)
        elif isinstance(question, ErrorSample):
            answer = sample_errors(question, self.before, reader.client)
        elif isinstance(question, PortQuestion):
            answer = try_port(question, reader.client)
        else:
            assert isinstance(question, Get)
            assert question.route
            answer = ask_in_cluster(question, question.route, self.before, reader.client)
        reader.post(Loaded(answer, reader.client.now()))


class UrlReads(ClusterApi, Reading):
    """Makes the reads of the waits that have no cluster. Each ends by itself within seconds."""

    context = namespace = server = ""
    has_worked = False
    progress_at = 0.0

    def __init__(self, environ: Mapping[str, str], clock: Clock) -> None:
        self._client, self._clock = UrlClient(environ), clock

    @property
    def server_start(self) -> float:
        return self._clock.started_at

    def start(
        self, read: Read, post: Callable[[Update], None], *, has_worked: bool = False
    ) -> Reading:
        def ask() -> None:
            assert isinstance(read, QuestionRead)
            assert isinstance(read.question, Get)
            try:
                post(Loaded(self._client.ask(read.question, self._clock.now()), self._clock.now()))
            except Exception as error:
                post(Refused(error))

        try:
            threading.Thread(target=ask, daemon=True).start()
        except RuntimeError:  # the system has none to give
            ask()
        return self
