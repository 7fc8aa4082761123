"""A URL, asked from the runner."""

from ciwait.engine.goals.goal import Goal, Look
from ciwait.model.assessment import Assessment
from ciwait.model.plan import Url, Wait
from ciwait.model.query import Query
from ciwait.rules.asking.http import assess_url


class UrlAnswers(Goal):
    def __init__(self, wait: Wait, url: Url) -> None:
        self._wait, self._url = wait, url

    def assess(self, look: Look) -> Assessment:
        return assess_url(self._url, self._wait, look.scene)

    def depends_on(self, query: Query) -> bool:
        return False
