"""What changed since the workload was last ready."""

from collections.abc import Iterator

from ciwait.expr.duration import format_duration
from ciwait.model.objects import Obj
from ciwait.model.query import Query
from ciwait.model.records import Detail
from ciwait.model.shapes import as_map
from ciwait.model.words import and_more
from ciwait.rules.diagnosis.case import AboutWait
from ciwait.rules.diagnosis.history import EarlierRevision, earlier_revision
from ciwait.rules.diagnosis.template_diff import Difference, differences
from ciwait.rules.wiring.config_references import config_references, data_written

_MOST_LINES = 14
_MOST_REFERENCES = 12


def since_last_ready(about: AboutWait) -> Iterator[Detail]:
    if not about.finding or about.case.wait.goal == "deleted":
        return
    workload, failing = about.finding.obj, [fault.obj for _, fault in about.case.faults]
    if not failing and all(pod.ready for pod in about.finding.pods):
        return  # the revision works, so the wait is held by something else
    if not (before := earlier_revision(workload, failing, about.scene, about.case.lookups)):
        return
    found = list(differences(before.template, before.failing_template))
    # Labels and annotations change with most releases, and are seldom at fault.
    routine = [each for each in found if each.field in ("labels", "annotations")]
    found = [each for each in found if each not in routine]
    found += [*_written(workload, before, about), *routine]
    if not found:
        return
    width = max(len(each.field) for each in found[:_MOST_LINES])
    lines = [f"{field:<{width}}  {text}" for field, text in found[:_MOST_LINES]]
    if len(found) > _MOST_LINES:
        lines.append(and_more(len(found) - _MOST_LINES))
    which = "which was ready" if before.was_ready else "which has no ready pod now"
    yield Detail("changed", f"since revision {before.number}, {which}", tuple(lines))


def _written(workload: Obj, before: EarlierRevision, about: AboutWait) -> Iterator[Difference]:
    templates = (before.template, before.failing_template)
    then, now = (
        {(each.kind, each.name) for each in config_references(as_map(template.get("spec")))}
        for template in templates
    )
    for kind, name in sorted(then & now)[:_MOST_REFERENCES]:
        for config in about.case.lookups.find(Query(kind, workload.namespace, name)) or ():
            if (written := data_written(config)) > before.began:
                ago = format_duration(max(int(about.scene.now - written), 1))
                yield Difference(kind.name, f"{name} was written {ago} ago")
