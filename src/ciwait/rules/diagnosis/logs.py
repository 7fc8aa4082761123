"""The log of the container at fault."""

from collections.abc import Iterator

from ciwait.model.records import Detail
from ciwait.model.words import counted
from ciwait.rules.diagnosis.case import AboutFault
from ciwait.rules.diagnosis.excerpt.choice import differ
from ciwait.rules.pods.lineage import lineage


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
