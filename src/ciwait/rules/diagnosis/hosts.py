"""The Service that a log's host is one slip away from."""

import re
from collections.abc import Iterator

from ciwait.model.kinds import SERVICE
from ciwait.model.query import Query
from ciwait.model.records import Detail
from ciwait.model.spelling import is_typo
from ciwait.rules.diagnosis.case import AboutFault

# A name of one label: before a port, in a URL, or after a word that says what it is.
_HOST = re.compile(
    r"(?<![\w.-])([a-z][a-z\d-]{3,62})(?=:\d{2,5}\b)"
    r"""|(?:://|@|\b(?:lookup|host|name|address|ENOTFOUND) ["']?)([a-z][a-z\d-]{3,62})(?![\w.-])"""
)
_MOST_HOSTS = 20


def near_services(about: AboutFault) -> Iterator[Detail]:
    log = about.case.logs.get(about.fault.group)
    found = (
        match[1] or match[2]
        for line in (log.lines if log else ())
        for match in _HOST.finditer(line)
    )
    if not (hosts := list(dict.fromkeys(found))[-_MOST_HOSTS:]):
        return
    services = about.case.lookups.find(Query(SERVICE, about.fault.obj.namespace)) or ()
    names = [each.name for each in services]
    for host in (host for host in hosts if host not in names):
        if meant := next((name for name in names if is_typo(host, name)), None):
            yield Detail("near", f"there is no Service named {host}, but there is {meant}")
