"""Workloads and CronJobs, and the Secrets and ConfigMaps that their pods need."""

from collections.abc import Iterator
from math import inf

from ciwait.model.assessment import Finding
from ciwait.model.config_references import config_references, data_written
from ciwait.model.kinds import CONFIG_MAP, SERVICE_ACCOUNT, Query
from ciwait.model.pods import Pod
from ciwait.model.shapes import as_map, as_text, dig
from ciwait.model.text import counted
from ciwait.rules.scene import Scene
from ciwait.rules.wiring.flaws import Flaw, Oddity, is_known_missing


def to_config_maps(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    workload = finding.obj
    if finding.verdict.state != "ready" or finding.wait.origin == "all":
        return
    readers: dict[str, set[str]] = {}
    for each in config_references(as_map(dig(workload.spec, "template", "spec"))):
        if each.kind == CONFIG_MAP and each.read_at_start:
            readers.setdefault(each.name, set()).add(each.container)
    for name, containers in sorted(readers.items()):
        starts = [_started(pod, containers) for pod in finding.pods]
        if min(starts, default=inf) >= scene.started:
            continue  # they are newer than all that was applied before the run
        found = scene.snapshot.find_if_allowed(Query(CONFIG_MAP, workload.namespace, name))
        written = data_written(found[0]) if found else -inf
        if stale := sum(started < written for started in starts):
            yield Oddity(
                f"{counted(stale, 'pod')} started before ConfigMap/{name} was last written,"
                " and will not see new values until restarted",
                may_be_mended=False,
            )


def _started(pod: Pod, containers: set[str]) -> float:
    """When the first of those read its config. An init container has ended by now."""
    own = (each for each in pod.containers if each.spec.name in containers)
    starts = (each.started or (each.exit and each.exit.started) for each in own)
    return min(filter(None, starts), default=inf)


def to_config(finding: Finding, scene: Scene) -> Iterator[Flaw]:
    cron_job = finding.obj
    spec = as_map(dig(cron_job.spec, "jobTemplate", "spec", "template", "spec"))
    needed = [(each.kind, each.name) for each in config_references(spec) if not each.optional]
    if (account := as_text(spec.get("serviceAccountName"))) not in ("", "default"):
        needed.append((SERVICE_ACCOUNT, account))
    for kind, name in dict.fromkeys(needed):
        if is_known_missing(kind, cron_job.namespace, name, scene):
            yield Oddity(f"its pods need {kind.name}/{name}, which does not exist")
