"""One look at objects that only a diagnosis needs. It is never repeated, and never complains."""

from itertools import count

from ciwait.kube.client import Client
from ciwait.kube.reader import Reader
from ciwait.kube.updates import Loaded
from ciwait.model.errors import ClusterError
from ciwait.model.immutable import immutable
from ciwait.model.objects import Obj
from ciwait.model.query import Query


@immutable
class Lookup:
    query: Query

    def run(self, reader: Reader) -> None:
        began = reader.client.now()
        reader.post(Loaded(self._objects(reader.client), began))

    def _objects(self, client: Client) -> list[Obj]:
        if self.query.name:
            return list(filter(None, [client.get(self.query)]))
        pages = count(1)

        def stop_after_one_page() -> None:
            if next(pages) > 1:
                raise ClusterError(f"too many {self.query.kind.plural}")

        return client.list(self.query, {}, stop_after_one_page)[0]
