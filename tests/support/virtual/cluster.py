"""A cluster in memory: its objects, controllers, node and logs, and the faults of reading it."""

import contextlib
import itertools
import math
from collections import defaultdict

from ciwait.expr.selectors import parse_selector
from ciwait.model.kinds import Kind
from tests.support import manifests
from tests.support.api import PATIENCE
from tests.support.pods import Pods, timestamp
from tests.support.virtual.controllers import CONTROLLERS, DEFAULTS
from tests.support.virtual.faults import ReadFaults
from tests.support.virtual.objects import NAMESPACE, Objects, clone, merged
from tests.support.virtual.scripts import steps_of
from tests.support.virtual.timeline import Timeline


class VirtualCluster(Objects):
    """Controllers and the node act at once on what is applied, and never on what is `put`."""

    throwaway = True

    def __init__(self, timeline=None):
        super().__init__(timeline or Timeline())
        self.at, self.after = self.timeline.at, self.timeline.after
        self.faults = ReadFaults()
        self.nodes = 1
        self.logs = defaultdict(list)  # by container ID: the Unix time and text of each line
        self.status_schemas = {}  # by kind's name, where it is not "named fields"
        self._managed, self._taken, self._stopping, self._alarms = set(), set(), set(), set()
        self.server = f"https://virtual-{id(self)}.invalid"
        self.names_a_namespace = False  # in its context
        self.listens = lambda route: (True, True)  # on loopback, and on the pod's address
        self.lines_kept = 5000  # in a sample of a log
        self._client = None
        self._busy = False
        self._names = itertools.count(1)
        self.create_namespace(NAMESPACE)

    def sleep(self, seconds):
        self.timeline.advance(seconds)

    def eventually(self, probe, what="the condition"):
        result = self.timeline.advance(PATIENCE, until=probe)
        assert result, f"waited {PATIENCE}s for {what}"
        return result

    def require_throwaway(self, what):
        """Nothing here is anybody's own."""

    def create_namespace(self, name=None):
        name = name or f"other-{next(self._names)}"
        self.apply(manifests.resource("v1", "Namespace", name))
        return name

    def install_crd(self, crd):
        return self.create(crd)

    def _serve(self, crd):
        spec, names = crd["spec"], crd["spec"]["names"]
        for version in spec["versions"]:
            named = names["kind"], spec["group"], version["name"], names["plural"]
            has_status = "status" in version.get("subresources", {})
            aliases = tuple(names.get("shortNames", ()))
            self.kinds.append(Kind(*named, spec["scope"] == "Namespaced", aliases, has_status))

    def list(self, api_version, kind, namespace=None, labelSelector=""):  # noqa: N803
        selector = parse_selector(labelSelector)
        return [
            clone(obj)
            for obj in self.stored(kind)
            if obj["apiVersion"] == api_version
            and namespace in (None, obj["metadata"].get("namespace"))
            and selector.matches(obj["metadata"].get("labels", {}))
        ]

    def append_log(self, container_id, lines, at):
        texts = (each.decode(errors="replace") if type(each) is bytes else each for each in lines)
        self.logs[container_id] += [(at, text) for text in texts]

    def apply(self, obj, namespace=None):
        obj = merged(DEFAULTS.get(obj["kind"], {}), obj)
        if obj["kind"] == "CustomResourceDefinition" and not self.find(obj):
            self._serve(obj)
        if obj["kind"] == "Job":
            selector = {"matchLabels": {"batch.kubernetes.io/job-name": obj["metadata"]["name"]}}
            obj = merged({"spec": {"selector": selector}}, obj)
        if self._client and not self._busy:
            obj = self._as_written_by_the_client(obj, namespace)
        with self._then_reconciling():
            applied = super().apply(obj, namespace)
            self._managed.add(applied["metadata"]["uid"])
        return applied

    @contextlib.contextmanager
    def used_by(self, manager, requests):
        """Meanwhile, what is applied gets that manager, and each request is added to the list."""
        outer, self._client = self._client, (manager, requests)
        try:
            yield
        finally:
            self._client = outer

    def _as_written_by_the_client(self, obj, namespace):
        (manager, requests), path = self._client, self.path(obj, namespace)
        before = self.find(path) or {"metadata": {}}
        is_same = all(before.get(key) == obj.get(key) for key in ("spec", "data"))
        is_same &= "uid" in before["metadata"]
        if "/sh.helm.release." not in path:
            requests.append(("GET" if is_same else "PATCH", self.server + path))
        entry = {
            "manager": manager,
            "time": timestamp(self.time()),
            "fieldsV1": {"f:spec": {}, "f:data": {}},
        }
        entries = before["metadata"].get("managedFields", []) if is_same else [entry]
        return merged(obj, {"metadata": {"managedFields": entries}})

    def delete(self, target, **options):
        if self._client and not self._busy:
            self._client[1].append(("DELETE", self.server + self.path(target)))
        with self._then_reconciling():
            super().delete(target, **options)

    def patch(self, target, changes):
        with self._then_reconciling():
            return super().patch(target, changes)

    def replace_status(self, target, status):
        with self._then_reconciling():
            return super().replace_status(target, status)

    def has_passed(self, unix_time):
        """For controllers, which are then run again at that time."""
        if self.time() < unix_time < math.inf and unix_time not in self._alarms:
            self._alarms.add(unix_time)
            self.at(unix_time - self.timeline.epoch + 0.001, self._reconcile)
        return self.time() >= unix_time

    @contextlib.contextmanager
    def _then_reconciling(self):
        nested, self._busy = self._busy, True
        yield
        if not nested:
            self._reconcile()

    def _reconcile(self):
        self._busy, seen = True, None
        while seen != self.version:
            seen = self.version
            for pod in self._managed_of("Pod"):
                self._run_on_the_node(pod)
            for kind, controller in CONTROLLERS.items():
                for obj in self._managed_of(kind):
                    if "deletionTimestamp" not in obj["metadata"]:
                        controller(self, obj)
        self._busy = False

    def _managed_of(self, kind):
        return [obj for obj in self.stored(kind) if obj["metadata"]["uid"] in self._managed]

    def _run_on_the_node(self, pod):
        metadata = pod["metadata"]
        uid, annotations = metadata["uid"], metadata.get("annotations", {})
        pods = Pods(self, metadata["namespace"])

        def is_gone():
            return not any(each["metadata"]["uid"] == uid for each in self.stored("Pod"))

        def stop():
            if not is_gone():
                with self._then_reconciling():
                    self.delete(pods.stop(pod), gracePeriodSeconds=0)

        if "deletionTimestamp" in metadata and uid not in self._stopping:
            self._stopping.add(uid)
            linger = float(annotations.get(manifests.LINGER, 0))
            self.after(linger, stop) if linger else stop()
        elif uid not in self._taken:
            self._taken.add(uid)
            self.patch(pod, {"spec": {"nodeName": "node1"}})
            steps = steps_of(annotations.get(manifests.PLAY, ""), pods, pod)
            self.timeline.play(steps, unless=lambda: uid in self._stopping or is_gone())
