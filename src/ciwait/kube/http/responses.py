"""What urllib3 leaves out: it takes `103 Early Hints` for the answer, and forgets its socket."""

import http.client
import socket
from typing import Any

from urllib3 import PoolManager


class FinalResponse(http.client.HTTPResponse):
    def begin(self) -> None:
        super().begin()
        while http.HTTPStatus.PROCESSING <= self.status < http.HTTPStatus.OK:
            self.headers = None  # type: ignore[assignment]
            super().begin()


class AnsweredConnection:
    """`sock` is cleared as soon as an answer says that it will end the connection."""

    response_class = FinalResponse
    sock: socket.socket | None
    answered_on: socket.socket | None = None

    def getresponse(self) -> Any:
        self.answered_on = self.sock
        return super().getresponse()  # type: ignore[misc]


def use_answered_connections(pools: PoolManager) -> None:
    def extended(pool: Any) -> type:
        bases = (AnsweredConnection, pool.ConnectionCls)
        connection = type(pool.ConnectionCls.__name__, bases, {})
        return type(pool.__name__, (pool,), {"ConnectionCls": connection})

    classes = pools.pool_classes_by_scheme
    pools.pool_classes_by_scheme = {scheme: extended(pool) for scheme, pool in classes.items()}
