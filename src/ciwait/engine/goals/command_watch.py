"""What the goals of `ciwait run` share: a look before the command, during it, and after it."""

from abc import abstractmethod
from collections.abc import Sequence

from ciwait.engine.deploy import Deploy
from ciwait.engine.goals.goal import Goal, Look
from ciwait.model.assessment import Assessment
from ciwait.model.causes import Cause
from ciwait.model.objects import Obj
from ciwait.release.changes import Baseline

DONE = Assessment("ready", "")
_WATCHING = Assessment("waiting", "watching the cluster until the command ends")


class CommandWatch(Goal):
    """It stays open while the command runs, and so keeps the run open."""

    only_adds_waits = True

    def __init__(self, deploy: Deploy) -> None:
        self._deploy = deploy
        self._before = Baseline({})
        self._last: Assessment | None = None  # once it has added all that it will

    def assess(self, look: Look) -> Assessment | None:
        if self._last:
            return self._last
        deploy, objects = self._deploy, self._read(look)
        if deploy.has_begun and not deploy.is_under_way:
            look.snapshot.require_read_since(deploy.ended_at)
        if look.snapshot.loading:
            return None
        if objects is None:
            return Assessment("denied", "may not read any kind of workload", Cause.FORBIDDEN)
        if not deploy.has_begun:
            self._before = Baseline.of(objects)
            return _WATCHING
        self._while_running(objects, self._before, look)
        if deploy.is_under_way and look.now < deploy.limit:
            return _WATCHING
        assessment = DONE
        if not deploy.is_under_way and not deploy.has_failed:
            assessment = self._after_success(objects, self._before, look)
        if assessment.state == "ready" and not look.snapshot.loading:
            self._last = assessment
        return assessment

    @abstractmethod
    def _read(self, look: Look) -> list[Obj] | None:
        """The objects to watch. None: they may not be read."""

    @abstractmethod
    def _while_running(self, objects: Sequence[Obj], before: Baseline, look: Look) -> None:
        """Adds the waits that need not be held back until the command's end."""

    @abstractmethod
    def _after_success(self, objects: Sequence[Obj], before: Baseline, look: Look) -> Assessment:
        """Adds the rest."""
