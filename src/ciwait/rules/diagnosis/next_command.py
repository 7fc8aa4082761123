"""The kubectl command to run next, for someone who does have access."""

import shlex
from collections.abc import Iterator

from ciwait.model.objects import Obj
from ciwait.model.pods import Pod
from ciwait.model.query import WROTE_NOTHING
from ciwait.model.records import Detail
from ciwait.rules.diagnosis.case import AboutFault, AboutHeld, AboutWait, Case


def kubectl(context: str, namespace: str, *arguments: str) -> Detail:
    words = ["kubectl"]
    if context:
        words += ("--context", context)
    if namespace:
        words += ("-n", namespace)
    return Detail("next", shlex.join((*words, *arguments)))


def for_a_fault(about: AboutFault) -> Iterator[Detail]:
    fault, obj = about.fault, about.fault.obj
    log = about.case.logs.get(fault.group)
    if not fault.log or obj.deleting or (log and log.missing == WROTE_NOTHING and not log.lines):
        yield _describe(about.finding.obj if obj.deleting else obj, about.case)
        return
    arguments = ["logs", obj.name, "-c", fault.container]
    # By the time anyone runs it, a container that restarts has done so.
    if fault.failures and isinstance(obj, Pod) and obj.restart_policy != "Never":
        arguments.append("--previous")
    yield kubectl(about.case.context, obj.namespace, *arguments)


def for_what_holds(about: AboutHeld) -> Iterator[Detail]:
    yield _describe(about.unready_pod or about.obj, about.case)


def for_no_match(about: AboutWait) -> Iterator[Detail]:
    query = about.case.query
    labels = ["--show-labels"] if query.labels else []
    yield kubectl(about.case.context, query.namespace, "get", query.kind.qualified, *labels)


def _describe(obj: Obj, case: Case) -> Detail:
    kind = case.query.kind
    word = kind.qualified if obj.kind == kind.name and "." in kind.group else obj.kind.lower()
    return kubectl(case.context, obj.namespace, "describe", word, obj.name)
