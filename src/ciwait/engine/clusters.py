"""The clusters of a run. `ciwait run` learns of some only from its command."""

from collections.abc import Callable, Iterator
from typing import Protocol

from ciwait.cache.cluster import Cluster
from ciwait.kube.api import ClusterApi, Unconnected
from ciwait.model.errors import ClusterError
from ciwait.release.calls import Call


class Connector(Protocol):
    """Both raise `ClusterError`, and give the same object for the same connection."""

    def named(self, context: str | None) -> ClusterApi: ...

    def of_call(self, call: Call, server: str, named_context: str | None) -> ClusterApi: ...


class Clusters:
    def __init__(self, connector: Connector, make: Callable[[ClusterApi], Cluster]) -> None:
        self._connector, self._make = connector, make
        self._by_api: dict[ClusterApi, Cluster] = {}
        self._by_context: dict[str | None, Cluster] = {}

    def __iter__(self) -> Iterator[Cluster]:
        return iter(list(self._by_api.values()))

    def __getitem__(self, context: str | None) -> Cluster:
        if context not in self._by_context:
            self._by_context[context] = self._of(lambda: self._connector.named(context), context)
        return self._by_context[context]

    def of_call(self, call: Call, server: str, named_context: str | None) -> Cluster:
        return self._of(lambda: self._connector.of_call(call, server, named_context), None)

    def read_the_kubeconfig_again(self) -> None:
        """The command may have logged in."""
        self._by_context.clear()

    def _of(self, connect: Callable[[], ClusterApi], context: str | None) -> Cluster:
        try:
            api = connect()
        except ClusterError as error:
            api = Unconnected(context or "", error)
        if api not in self._by_api:
            self._by_api[api] = self._make(api)
        return self._by_api[api]
