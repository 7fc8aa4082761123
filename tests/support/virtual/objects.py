"""What an API server stores, with the methods of `tests.support.api.Api`."""

import itertools
import json
import marshal
from collections import defaultdict

from ciwait.model.kinds import BUILT_IN, Kind
from tests.support.pods import timestamp

NAMESPACE = "shop"
_SET_BY_THE_SERVER = ("uid", "creationTimestamp", "generation", "deletionTimestamp")


def clone(value):
    return marshal.loads(marshal.dumps(value))


def merged(value, changes):
    """A JSON merge patch."""
    if not isinstance(changes, dict):
        return changes
    value = value if isinstance(value, dict) else {}
    result = value | {key: merged(value.get(key), change) for key, change in changes.items()}
    return {key: item for key, item in result.items() if item is not None}


class Objects:
    """A `target` is an object or its URL path. Without a namespace, an object is in `shop`."""

    def __init__(self, timeline):
        self.timeline = timeline
        self.kinds = list(BUILT_IN)
        self.watchers = []  # each is called with an object before and after a change, or None
        self.version = 0
        self._stored = defaultdict(dict)  # by kind, then path; an object is replaced, never edited
        self._uids = itertools.count(1)

    def time(self):
        return self.timeline.epoch + self.timeline.now

    def kind_of(self, obj):
        """A kind that has no definition is served from its first object on."""
        named = obj["apiVersion"], obj["kind"]
        found = next((kind for kind in self.kinds if (kind.api_version, kind.name) == named), None)
        if not found:
            group, _, version = obj["apiVersion"].rpartition("/")
            self.kinds.append(found := Kind(obj["kind"], group, version, f"{obj['kind']}s".lower()))
        return found

    def path(self, target, namespace=None):
        if isinstance(target, str):
            return target
        kind, metadata = self.kind_of(target), target["metadata"]
        namespace = metadata.get("namespace") or namespace or NAMESPACE
        root = f"/apis/{kind.api_version}" if kind.group else "/api/v1"
        scope = f"/namespaces/{namespace}" if kind.namespaced else ""
        return f"{root}{scope}/{kind.plural}/{metadata['name']}"

    def stored(self, kind):
        """Every object whose kind has this name. They are not copies, so leave them as they are."""
        return list(self._stored[kind].values())

    def children(self, owner, kind):
        uid = owner["metadata"]["uid"]
        return [
            obj
            for obj in self.stored(kind)
            if any(each["uid"] == uid for each in obj["metadata"].get("ownerReferences", ()))
        ]

    def find(self, target):
        return clone(self._lookup(self.path(target)))

    def get(self, target):
        found = self.find(target)
        assert found, f"there is no {self.path(target)}"
        return found

    def put(self, obj, namespace=None):
        """Store an object as it is, status and all. Only metadata that it lacks is filled in."""
        path, obj = self.path(obj, namespace), json.loads(json.dumps(obj))
        before, metadata = self._lookup(path), obj["metadata"]
        if self.kind_of(obj).namespaced:
            metadata.setdefault("namespace", namespace or NAMESPACE)
        known = before["metadata"] if before else {}
        metadata.setdefault("uid", known.get("uid") or f"uid-{next(self._uids)}")
        created = known.get("creationTimestamp") or timestamp(self.time())
        metadata.setdefault("creationTimestamp", created)
        metadata["resourceVersion"] = known.get("resourceVersion")
        if obj != before:
            metadata["resourceVersion"] = str(self.version + 1)
            self._stored[obj["kind"]][path] = obj
            self._tell(before, obj)
        return clone(obj)

    def remove(self, target):
        """Take an object away at once, and nothing with it."""
        path = self.path(target)
        if before := self._lookup(path):
            del self._stored[before["kind"]][path]
            self._tell(before, None)

    def create(self, obj, namespace=None):
        assert not self.find(self.path(obj, namespace)), f"{self.path(obj, namespace)} exists"
        return self.apply(obj, namespace)

    def apply(self, obj, namespace=None):
        """Create an object, or replace all of it that is not the server's."""
        before = self.find(self.path(obj, namespace)) or {"metadata": {}}
        kept = {k: v for k, v in before["metadata"].items() if k in _SET_BY_THE_SERVER}
        obj = merged(obj, {"metadata": kept, "status": before.get("status", obj.get("status"))})
        return self._write(before, obj, namespace)

    def patch(self, target, changes):
        before = self.get(target)
        after = merged(before, changes)
        return before if after == before else self._write(before, after)

    def patch_status(self, target, status):
        return self.patch(target, {"status": status})

    def replace_status(self, target, status):
        before = self.get(target)
        return before if before.get("status") == status else self.put(before | {"status": status})

    def delete(self, target, gracePeriodSeconds=None):  # noqa: N803 (the API's name)
        """Finalizers hold an object, and a pod stays until the node has stopped it."""
        obj = self.get(target)
        runs = obj["kind"] == "Pod" and obj.get("spec", {}).get("nodeName")
        grace = 30 if runs and gracePeriodSeconds != 0 else 0
        going = obj["metadata"].get("deletionTimestamp") or timestamp(self.time() + grace)
        marks = {"deletionTimestamp": going, "deletionGracePeriodSeconds": grace}
        self.patch(obj, {"metadata": marks})

    def _write(self, before, obj, namespace=None):
        metadata = obj["metadata"]
        if metadata.get("deletionGracePeriodSeconds") == 0 and not metadata.get("finalizers"):
            self.remove(obj)
            for kind in list(self._stored):
                for child in self.children(obj, kind):
                    self.delete(child)
            return obj
        if "spec" in obj and obj["kind"] != "Pod" and obj["spec"] != before.get("spec"):
            obj = merged(obj, {"metadata": {"generation": metadata.get("generation", 0) + 1}})
        return self.put(obj, namespace)

    def _lookup(self, path):
        return next((each[path] for each in self._stored.values() if path in each), None)

    def _tell(self, before, after):
        self.version += 1
        for watcher in list(self.watchers):
            watcher(before, after)
