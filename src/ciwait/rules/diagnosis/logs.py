"""The log of the container at fault."""

from collections.abc import Iterator

from ciwait.model.records import Detail
from ciwait.rules.diagnosis.case import AboutFault


def excerpt(about: AboutFault) -> Iterator[Detail]:
    log = about.case.logs.get(about.fault.group)
    if log is None:
        return
    source = f"{log.pod}, container {log.container}"
    if log.lines:
        yield Detail("logs", source + (", last run" if about.fault.failures else ""), log.lines)
    else:
        yield Detail("logs", f"{source}: {log.missing}")
