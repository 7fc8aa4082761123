"""A question put to a cluster."""

from typing import NamedTuple

from ciwait.model.kinds import Kind


class Query(NamedTuple):
    kind: Kind
    namespace: str = ""  # empty: every namespace, or a kind that has none
    name: str = ""
    labels: str = ""
    fields: str = ""
    whole: bool = False  # an expression reads the object, so none of it may be dropped
    about: str = ""  # for events: the uid of their object


class LogRequest(NamedTuple):
    namespace: str
    pod: str
    container: str
    previous: bool = False  # the run of interest is probably not the current one
    deaths: int = 0  # the last of which is the one of interest
    tail: int = 0
    regex: str = ""
    skip_regex: str = ""
    with_start: bool = False  # also its first lines, where it has more than `tail`


WROTE_NOTHING = "it wrote nothing"
UNREAD = "… more lines, not read"  # stands among a log's lines


class LogExcerpt(NamedTuple):
    pod: str
    container: str
    lines: tuple[str, ...] = ()
    missing: str = ""  # why there are no lines
    deaths: int = 0  # of its container, up to and including this run
