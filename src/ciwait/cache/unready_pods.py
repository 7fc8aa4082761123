"""Which pods of a crowded namespace to read, given the names of those that are not ready."""

from collections.abc import Callable, Iterable, Iterator

from ciwait.model.pods import Pod

_MOST_BY_NAME = 32  # in a run, since each keeps a feed
_GENERATED_SUFFIX = 5


class _TooManyPods(Exception):
    pass


class UnreadyPods:
    def __init__(
        self, read: Callable[[str], Pod | None], matters: Callable[[Pod], bool], looked_at: set[str]
    ) -> None:
        self._read, self._matters, self._looked_at = read, matters, looked_at

    def among(self, names: Iterable[str]) -> list[Pod] | None:
        """None: it would take so many reads that one of the whole namespace is better."""
        groups: dict[str, list[str]] = {}
        for name in sorted(names):
            groups.setdefault(_named_after(name), []).append(name)
        if len(groups) > _MOST_BY_NAME:
            return None
        try:
            pods = [pod for owner, alike in groups.items() for pod in self._of(owner, alike)]
        except _TooManyPods:
            return None
        return [pod for pod in pods if pod.owner and not pod.ready]

    def _of(self, owner: str, names: list[str]) -> Iterator[Pod]:
        """Of pods that are named after one owner, one tells whether the rest matter."""
        sample = next((name for name in names if name in self._looked_at), names[0])
        for pod in self._look_at([sample]):
            if not (pod.owner and pod.owner.name == owner) or self._matters(pod):
                yield from self._look_at(names)

    def _look_at(self, names: list[str]) -> list[Pod]:
        if len(self._looked_at.union(names)) > _MOST_BY_NAME:
            raise _TooManyPods
        self._looked_at.update(names)
        return list(filter(None, map(self._read, names)))


def _named_after(pod: str) -> str:
    """A controller adds an ordinal or random characters to its own name."""
    owner, _, suffix = pod.rpartition("-")
    return owner if suffix.isdecimal() or len(suffix) == _GENERATED_SUFFIX else pod
