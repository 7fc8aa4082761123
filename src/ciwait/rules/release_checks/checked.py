"""What every check is given: one workload, its pods before and after, and its Services."""

import re
from functools import cached_property
from typing import NamedTuple

from ciwait.model.assessment import Finding
from ciwait.model.kinds import SERVICE, Kind, Query
from ciwait.model.objects import Obj, containers_of, was_written_since
from ciwait.model.pods import Pod, is_workload
from ciwait.model.shapes import Json, as_map, as_maps, dig
from ciwait.rules.kinds.service import selector_of, selects
from ciwait.rules.kinds.table import pods_of
from ciwait.rules.release_checks.old_pods import find_old_pods, ran_before
from ciwait.rules.scene import Scene, Stretch


class _OldPods(NamedTuple):
    pods: tuple[Pod, ...]


class Checked:
    def __init__(self, finding: Finding, scene: Scene) -> None:
        self.finding, self.scene, self.deploy = finding, scene, scene.deploy
        self.obj, self.wait = finding.obj, finding.wait
        self.is_ready = finding.verdict.state == "ready"
        # A wait on a named object gets no check that takes time.
        self.is_watched = self.wait.in_release and is_workload(self.obj)
        self.is_deployed = self.wait.in_release or self.wait.origin == "manifest"

    @cached_property
    def template(self) -> Json:
        spec = as_map(dig(self.obj.spec, "jobTemplate", "spec")) or self.obj.spec
        return as_map(spec.get("template"))

    @property
    def pod_spec(self) -> Json:
        return as_map(self.template.get("spec"))

    @cached_property
    def all_pods(self) -> list[Pod]:
        """Of any revision."""
        owned = pods_of(self.obj, self.scene) if is_workload(self.obj) else None
        return [*owned.serving, *owned.old, *owned.leaving] if owned else []

    @cached_property
    def old_pods(self) -> tuple[Pod, ...]:
        """A few that worked before the deploy, as they were first seen. They may be gone."""
        if not (self.deploy and self.deploy.has_baseline and is_workload(self.obj)):
            return ()
        known = self.scene.recall(_OldPods, self.obj.uid)
        if known is None:
            pods = self.deploy.old_pods.get(self.obj.uid) or find_old_pods(self.obj, self.scene)
            self.scene.remember(known := _OldPods(pods), self.obj.uid)
        return known.pods

    @cached_property
    def new_pods(self) -> list[Pod]:
        """The oldest first."""
        new = (pod for pod in self.finding.pods if not ran_before(pod, self.deploy))
        return sorted(new, key=lambda pod: (pod.created or 0, pod.name))

    @cached_property
    def services(self) -> list[Obj]:
        labels = as_map(dig(self.template, "metadata", "labels"))
        found = self.scene.snapshot.find_if_allowed(Query(SERVICE, self.obj.namespace)) or ()
        return [each for each in found if selects(selector_of(each), labels) and not each.deleting]

    def was_changed(self, kind: Kind, obj: Obj) -> bool:
        """By the deploy. Helm writes even what stays the same, so the object's own times decide."""
        action = self.deploy and self.deploy.action(kind, obj.namespace, obj.name)
        return bool(self.deploy and action and was_written_since(obj, self.deploy.began))

    def was_deleted(self, kind: Kind, name: str) -> bool:
        action = self.deploy and self.deploy.action(kind, self.obj.namespace, name)
        return bool(action and action.is_deletion)

    def has_passed(self, moment: float) -> bool:
        """Or the timeout has: caution must not cause one."""
        return self.scene.reached(min(moment, self.scene.deadline(self.wait)))

    def time_of(self, at: float) -> float:
        """Of an answer."""
        return self.scene.started + at


def ready_since(pod: Pod, scene: Scene) -> float:
    condition = pod.condition("Ready")
    return min((condition and condition.updated) or 0, scene.since(_READY, (pod.uid, pod.restarts)))


def names_the_service(text: str, name: str) -> bool:
    """As a host: alone, in a URL, or before its namespace or port."""
    return re.search(rf"(?<![\w.-])(?<!\w/){re.escape(name)}(?![\w-])", text) is not None


def settings_text(pod_spec: Json) -> str:
    """Where a pod's spec can name a host. Never print it."""
    containers = containers_of(pod_spec)
    values = [variable.get("value") for each in containers for variable in as_maps(each.get("env"))]
    return str([values, *((each.get("command"), each.get("args")) for each in containers)])


_READY = Stretch()
