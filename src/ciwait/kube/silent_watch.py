"""A watch outlives its token, so it is given up only for one that could be opened in its place."""

import time

from ciwait.kube.client import WATCH_SECONDS
from ciwait.kube.reader import Reader
from ciwait.kube.transport import ResponseStream
from ciwait.model.errors import ClusterError, Unreachable, rejects_credentials


class SilenceGuard:
    """Ends a stream that has been silent for long, in case its connection is dead."""

    def __init__(self, reader: Reader, stream: ResponseStream) -> None:
        self.failure: Unreachable | None = None
        self.has_hung_up = False
        self._reader, self._stream = reader, stream
        self._heard_at = time.monotonic()
        self._ended = False
        reader.meanwhile(self._check, WATCH_SECONDS)

    def heard(self) -> None:
        self._heard_at = time.monotonic()

    def end(self) -> None:
        self._ended = True

    def _check(self) -> None:
        if self._ended:
            return
        left = self._heard_at + WATCH_SECONDS - time.monotonic()
        if left > 0 or self._is_shut_out():
            self._reader.meanwhile(self._check, left if left > 0 else WATCH_SECONDS)
        else:
            self.has_hung_up = True
            self._stream.close()

    def _is_shut_out(self) -> bool:
        try:
            self._reader.client.ping()
        except ClusterError as error:
            if rejects_credentials(error):
                return True
            if isinstance(error, Unreachable):
                self.failure = error
        return False
