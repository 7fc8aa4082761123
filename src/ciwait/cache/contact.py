"""Whether a cluster is in reach, going by what its reads report."""

from collections.abc import Callable
from typing import Any

from ciwait.cache.subscription import Subscription
from ciwait.kube.api import ClusterApi
from ciwait.kube.watch.updates import Loaded, Refused, Trouble, Update
from ciwait.model.errors import ApiError, ClusterError, TooMany, rejects_credentials
from ciwait.model.records import Step

Say = Callable[[Step, str], None]


class Contact:
    def __init__(self, api: ClusterApi, now: float, announce: Say, say_once: Say) -> None:
        self.name = f"the cluster of context {api.context}" if api.context else "the cluster"
        self.sought_since = now
        self.was_made = not api.server  # URLs have none that could be out of reach
        self.last_error: ClusterError | None = None
        self.slowest_read = 0.0  # in seconds, of those that were answered
        self._announce, self._say_once = announce, say_once
        self._lost: set[Subscription[Any]] = set()

    @property
    def is_lost(self) -> bool:
        return bool(self._lost)

    def forget(self, subscription: Subscription[Any]) -> None:
        self._lost.discard(subscription)

    def on_update(self, subscription: Subscription[Any], update: Update) -> None:
        was_lost = self.was_made and self.is_lost
        match update:
            case Refused(ApiError(status=404) as error):
                self.was_made, self.last_error = True, error
            case Trouble(error):
                self._on_trouble(subscription, error)
                return
            case Loaded() | Refused(ApiError() | TooMany()):
                self.was_made = True
                self.slowest_read = max(self.slowest_read, subscription.took)
        if not subscription.lost:
            self._lost.discard(subscription)
        is_rejected = isinstance(update, Refused) and rejects_credentials(update.error)
        if was_lost and not self.is_lost and not is_rejected:
            self._announce("note", f"contact with {self.name} is back")

    def _on_trouble(self, subscription: Subscription[Any], error: ClusterError) -> None:
        self.last_error = error
        if subscription.optional:
            return
        if not self.was_made:
            self._say_once("warning", f"cannot reach {self.name} yet, trying again: {error}")
        elif not self._lost:
            self._announce("warning", f"lost contact with {self.name}, trying again: {error}")
        self._lost.add(subscription)
