"""Steps of a deploy, and ways to read a verdict, for the tests that stage one."""

import re

import yaml

from tests.support import manifests
from tests.support.api import PATIENCE
from tests.support.pods import Pods, timestamp

WAITING, WARNING, PASSED = r"  waiting  ", r"  warning  ", r"  passed  "
STEP = re.compile(r"^\S+  (?:waiting|passed|skipped) +(\S.*?)  ", re.MULTILINE)
V1, V2 = manifests.IMAGE, "registry.example/app:2"
ONCE = "--timeout=0"
WEB, SET = {"app": "web"}, ("pods", "-lapp=web")
STRICT = "--failures-allowed=0"
NO_ROOM = "0/1 nodes are available: 1 Insufficient cpu."


class Site:
    """A namespace. Without a `play`, a workload's pods are left for the test to drive."""

    def __init__(self, cluster, namespace):
        self.cluster, self.namespace = cluster, namespace
        self.pods = Pods(cluster, namespace)

    def create(self, obj):
        return self.cluster.create(obj, self.namespace)

    def apply(self, obj):
        return self.cluster.apply(obj, self.namespace)

    def launch(self, workload):
        """Apply a workload, and return its first pod with the template's image."""
        self.apply(workload)
        template = workload["spec"]["template"]
        image = template["spec"]["containers"][0]["image"]
        return self.running(image, labels=template["metadata"]["labels"])[0]

    def running(self, image=V1, count=1, labels=None):
        """Wait for `count` live pods with this image, and return all such, by name."""
        selector = ",".join(map("=".join, (labels or {"app": "web"}).items()))

        def enough():
            live = self.pods.matching(selector)
            found = [pod for pod in live if pod["spec"]["containers"][0]["image"] == image]
            return len(found) >= count and found

        return self.cluster.eventually(enough, f"{count} pods with {image}")

    def settled(self, build=manifests.deployment, name="web", *args, **options):
        """A workload that was rolled out long ago."""
        workload = self.apply(build(name, *args, play="settled", **options))
        counter = "numberAvailable" if workload["kind"] == "DaemonSet" else "availableReplicas"
        return self.until(workload, **{counter: workload["spec"].get("replicas", 1)})

    def until(self, obj, **status):
        """Wait until an object's status has these fields, and return the object."""

        def reached():
            live = self.cluster.get(self.cluster.path(obj, self.namespace))
            return all(live.get("status", {}).get(k) == v for k, v in status.items()) and live

        return self.cluster.eventually(reached, str(status))

    def until_reason(self, obj, reason):
        def reasons():
            return [c.get("reason") for c in self.cluster.get(obj)["status"].get("conditions", ())]

        self.cluster.eventually(lambda: reason in reasons(), reason)

    def missed_deadline(self):
        """A Deployment whose progress deadline passed before now, on a clock of whole seconds."""
        stuck = self.apply(manifests.deployment("web", spec={"progressDeadlineSeconds": 1}))
        self.until_reason(stuck, "ProgressDeadlineExceeded")
        self.cluster.sleep(2)

    def crash(self, pod, times, *lines, **options):
        for _ in range(times):
            self.pods.crash(pod, *lines, **options)

    def lack_secret(self, pod, name="db"):
        """One more attempt to start a container whose Secret is missing."""
        message = f'secret "{name}" not found'
        self.pods.event(pod, "Failed", f"Error: {message}", container="app")
        self.pods.hold(pod, "CreateContainerConfigError", message)

    def lack_room(self, pod):
        self.pods.event(pod, "FailedScheduling", NO_ROOM)
        condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
        condition |= {"message": NO_ROOM, "lastTransitionTime": timestamp(self.cluster.time())}
        # The server refuses nothing here, though the stand-in node has bound the pod.
        self.cluster.replace_status(pod, {"phase": "Pending", "conditions": [condition]})

    def evict(self, pod):
        self.pods.start(pod)
        status = {"phase": "Failed", "reason": "Evicted", "message": "The node was low on memory."}
        self.cluster.replace_status(pod, status)


def started(ciwait, *args, **options):
    run = ciwait.start(*args, **options)
    run.wait_for(WAITING)
    # What happens before a wait's first look, within the same second, counts as before the run.
    planned = re.match(r"ciwait: (\d+) waits", run.log)
    for_each = int(planned[1]) if planned else 1
    assert run.until(lambda: run.code is not None or len(set(STEP.findall(run.log))) >= for_each)
    return run


def repeat_until_over(run, attempt, every=0.5):
    """Make failing attempts, as a kubelet would, until the run has had enough."""
    for _ in range(round(PATIENCE / 2 / every)):
        attempt()
        if run.ends_within(every):
            break
    assert run.code is not None, f"still running:\n{run.log}"
    return run


def statuses(run):
    return {wait["name"]: wait["status"] for wait in run.report["waits"]}


def remarks(run, kind):
    """All `warnings` or `notes`, as one text."""
    waits = [*run.report["waits"], run.report]
    return "\n".join(text for wait in waits for text in wait.get(kind, ()))


def blames(run, code, cause, *facts):
    """The run ends with this cause, and the log, JUnit and the summary all give the facts."""
    run.finish(code)
    assert cause in [wait["cause"] for wait in run.report["waits"]], run.log
    results = [result for case in run.cases.values() for result in case.result]
    bodies = [f"{each.message}\n{each.text}" for each in results if each.type == cause]
    assert bodies, run.junit
    outputs = run.log[run.log.index(f"[{cause}]") :], bodies[0], run.summary.replace("\\", "")
    for output in outputs:
        for fact in facts:
            assert fact in output, f"no {fact!r} in:\n{output}"
    assert cause in run.summary
    return run


def everything(run):
    return run.log + run.junit + run.summary + str(run.report)


def documents(*objects):
    return yaml.safe_dump_all(objects)


def annotated(annotations):
    """Options for a builder of manifests."""
    return {"metadata": {"annotations": annotations}}


def name_of(obj):
    return obj["metadata"]["name"]


def failure(run):
    """The message and body of the one JUnit failure."""
    (result,) = (case.result[0] for case in run.cases.values() if not case.is_passed)
    return f"{result.message}\n{result.text}"


def settled(pods, name, **options):
    return pods.settle(pods.create(name, **options))


def target(obj):
    return f"{obj['kind']}.{obj['apiVersion'].partition('/')[0]}/{name_of(obj)}"


def vendor_kind(cluster, kind, group):
    """A kind in a vendor's own group, which other tests may have installed."""
    cluster.require_throwaway("a vendor's API group to itself")
    definition = manifests.crd(kind, group)
    if kind == "Canary":
        definition["metadata"]["name"] = f"canaries.{group}"
        definition["spec"]["names"]["plural"] = "canaries"
    if group.endswith("k8s.io"):
        definition["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved"}
    cluster.apply(definition)
    return definition


def owned_by(owner):
    reference = {key: owner[key] for key in ("apiVersion", "kind")}
    reference |= {"name": name_of(owner), "uid": owner["metadata"]["uid"], "controller": True}
    return {"metadata": {"ownerReferences": [reference]}}
