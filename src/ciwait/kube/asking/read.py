"""One question put to an app, as a read."""

from typing import Any

from ciwait.kube.reader import Reader
from ciwait.kube.updates import Loaded
from ciwait.model.immutable import immutable
from ciwait.model.questions import Get, LogSearch, Question


@immutable
class QuestionRead:
    question: Question[Any]
    before: Any  # its last answer, if any
    linger: bool

    def run(self, reader: Reader) -> None:
        reader.post(Loaded(self._answer(reader), reader.client.now()))

    def _answer(self, reader: Reader) -> object:
        # Imported late: most runs ask nothing, and a run of URLs has no cluster.
        if isinstance(self.question, LogSearch):
            from ciwait.kube.asking.log_search import search_log

            return search_log(self.question, self.before, reader, follow=self.linger)
        assert isinstance(self.question, Get)
        if self.question.route:
            from ciwait.kube.asking.in_cluster import ask_in_cluster

            return ask_in_cluster(self.question, self.question.route, self.before, reader.client)
        from ciwait.kube.asking.runner import ask_from_runner

        return ask_from_runner(self.question, reader.client)
