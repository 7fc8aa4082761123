"""Reads the records of one Helm release. Of its Secrets, only those that matter are read whole."""

from ciwait.engine.goals.goal import Look
from ciwait.model.kinds import CONFIG_MAP, SECRET
from ciwait.model.objects import Obj
from ciwait.model.query import Query
from ciwait.release.helm_record import HelmRevision, UnreadableRecord, read_record


class RecordsDenied(Exception):
    pass


class HelmRecords:
    def __init__(self, release: str, namespace: str) -> None:
        self._labels, self._namespace = f"owner=helm,name={release}", namespace
        self._unpacked: dict[int, tuple[Obj, HelmRevision]] = {}

    def newest(self, look: Look) -> HelmRevision | None:
        return self.revision(max(self._stored(look), default=0), look)

    def revision(self, number: int, look: Look) -> HelmRevision | None:
        """None if there is none, or while it is being read."""
        listed = self._stored(look).get(number)
        if listed is None:
            return None
        kind = SECRET if listed.kind == SECRET.name else CONFIG_MAP
        found = look.snapshot.find(Query(kind, self._namespace, listed.name, whole=True))
        if found is None:
            raise RecordsDenied
        if not found:
            return None
        (stored,) = found
        if number not in self._unpacked or self._unpacked[number][0] is not stored:
            try:
                self._unpacked[number] = stored, read_record(stored)
            except UnreadableRecord as error:
                raise UnreadableRecord(f"{stored.ref} {error}") from None
        return self._unpacked[number][1]

    def _stored(self, look: Look) -> dict[int, Obj]:
        found = secrets = look.snapshot.find(Query(SECRET, self._namespace, labels=self._labels))
        if not secrets and not look.snapshot.loading:  # with HELM_DRIVER=configmap
            found = look.snapshot.find(Query(CONFIG_MAP, self._namespace, labels=self._labels))
        if secrets is None and not found:
            raise RecordsDenied
        versions = ((obj.labels.get("version", ""), obj) for obj in found or ())
        return {int(text): obj for text, obj in versions if text.isdecimal()}
