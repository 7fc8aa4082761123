"""Keeps the text log of a large release short while all goes well."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ciwait.model.assessment import IT_EXISTS
from ciwait.model.records import Outstanding, Progress, WaitResult
from ciwait.model.text import and_more, counted, some

ALL_EXIST = "in place"
_FEW = 5  # waits; with no more, each has its line even if it only had to exist
_MANY = 15  # with more, only trouble and the first passes have lines of their own
_MOST_PASSES = 6


def only_existed(wait: WaitResult) -> bool:
    return wait.status == "passed" and wait.message == IT_EXISTS and not wait.notes


def by_kind(waits: Sequence[WaitResult]) -> str:
    """Such as `3 Services, 1 Ingress`."""
    kinds = Counter(wait.kind or "object" for wait in waits).most_common()
    return some([counted(number, kind) for kind, number in kinds], 4)


class Brevity:
    def __init__(self) -> None:
        self.waits: set[str] = set()
        self._most_left = 0
        self._troubled: set[str] = set()
        self._passed: set[str] = set()
        self._unsaid: set[str] = set()  # passed, but only counted at the end
        self._has_said_waiting = False

    @property
    def _size(self) -> int:
        """How many waits there are. `left` also counts a release's that have had no line yet."""
        return max(len(self.waits), self._most_left)

    def steps(self, progress: Progress) -> Iterator[Progress]:
        """What to print for it."""
        name = progress.wait or ""
        if name:
            self.waits.add(name)
        self._most_left = max(self._most_left, progress.left or 0)
        turned_back = progress.step == "waiting" and name in self._passed
        if turned_back or progress.step not in ("waiting", "passed", "note", "event", "skipped"):
            self._troubled.add(name)
            self._unsaid.discard(name)
        if progress.step == "passed":
            self._passed.add(name)
        if name in self._troubled or progress.step not in ("waiting", "passed"):
            yield progress
        elif progress.step == "passed" and self._is_counted(progress):
            self._unsaid.add(name)
        elif progress.step == "passed" or self._size <= _MANY:
            yield progress
        elif not self._has_said_waiting:
            self._has_said_waiting = True
            yield progress

    def outstanding(self, record: Outstanding) -> Outstanding:
        calm = [each for each in record.waits if each[0] not in self._troubled]
        if self._size <= _MANY or len(calm) < 2:
            return record
        (name, message), *others = calm
        together = f"{message}; also {some([name for name, _ in others])}"
        troubled = (each for each in record.waits if each[0] in self._troubled)
        return Outstanding(record.at, (*troubled, (name, together)))

    def counts(self, waits: Sequence[WaitResult], now: float) -> Iterator[Progress]:
        """For the passes that had no line."""
        unsaid = [wait for wait in waits if wait.name in self._unsaid and wait.status == "passed"]
        if others := [wait.name for wait in unsaid if not only_existed(wait)]:
            yield Progress(now, "passed", and_more(len(others)), some(others, 5))
        existing = list(filter(only_existed, unsaid))
        if len(existing) > 1:
            yield Progress(now, "passed", None, f"{by_kind(existing)}: {ALL_EXIST}")
        elif existing:
            yield Progress(now, "passed", existing[0].name, IT_EXISTS)

    def _is_counted(self, progress: Progress) -> bool:
        if progress.message == IT_EXISTS:
            return self._size > _FEW
        return self._size > _MANY and len(self._passed) - len(self._unsaid) > _MOST_PASSES
