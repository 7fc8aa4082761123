"""Which pods are concerned, what they are doing, and what they logged."""

from collections.abc import Iterator, Sequence

from ciwait.logs.excerpt.choice import differ
from ciwait.model.assessment import Fault, Finding
from ciwait.model.pods import Pod
from ciwait.model.records import Detail
from ciwait.model.text import counted, some
from ciwait.rules.diagnosis.case import AboutFault, AboutHeld, Case
from ciwait.rules.diagnosis.near_misses import rejected_below
from ciwait.rules.kinds.table import is_custom
from ciwait.rules.pods.descriptions import describe_all
from ciwait.rules.pods.revisions import lineage


def affected(about: AboutFault) -> Iterator[Detail]:
    if isinstance(about.fault.obj, Pod):
        yield Detail("pods", _affected(about.group, about.finding, about.case))
    elif about.finding.old_ready:
        yield Detail("pods", f"{counted(about.finding.old_ready, 'old pod')} still ready")


def not_ready(about: AboutHeld) -> Iterator[Detail]:
    if unready := about.unready_pod:
        pods = (pod for pod in about.findings[0].pods if not pod.ready)
        yield Detail("pods", describe_all(pods, about.scene))
        if unready.node and not unready.condition("Initialized"):
            yield Detail("node", f"{unready.node} has not reported on {unready.name}")
    elif is_custom(about.obj.group):
        yield from (Detail("pods", why) for why in rejected_below(about.obj, about.scene))


def _affected(group: Sequence[Fault], finding: Finding, case: Case) -> str:
    names = sorted({fault.obj.name for fault in group})
    total = max(sum(len(each.pods) for each in case.assessment.findings), len(names))
    text = some(names)
    if total > 1:
        text = f"{len(names)} of {total} {'new ' if finding.old_ready else ''}pods ({text})"
    if failures := group[0].failures:
        equal = all(fault.failures == failures for fault in group)
        each = " each" if len(group) > 1 and equal else ""
        text += f", {'' if equal else 'up to '}{counted(failures, 'failure')}{each}"
    if finding.old_ready:
        text += f"; {counted(finding.old_ready, 'old pod')} still ready"
    return text


def first_failure(about: AboutFault) -> Iterator[Detail]:
    """A retry often fails only on what the first attempt left behind."""
    first = about.case.first_logs.get(lineage(about.fault))
    last = about.case.logs.get(about.fault.group)
    if first and first.deaths > 1:
        gone = f"the log of the first {counted(first.deaths - 1, 'failure').removeprefix('1 ')}"
        yield Detail(
            "unseen", f"{gone} was gone before ciwait looked; it may have had another error"
        )
    if first and last and differ(first.lines, last.lines):
        yield Detail("earlier", f"{first.pod} failed differently before", first.lines)


def excerpt(about: AboutFault) -> Iterator[Detail]:
    log = about.case.logs.get(about.fault.group)
    if log is None:
        return
    source = f"{log.pod}, container {log.container}"
    if log.lines:
        yield Detail("logs", source + (", last run" if about.fault.failures else ""), log.lines)
    else:
        yield Detail("logs", f"{source}: {log.missing}")
