"""`--evidence`: the logs, events and objects of a wait that did not pass."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from ciwait.engine.explaining.side_reads import SideView
from ciwait.logs.read import RunLogRead
from ciwait.masking.specs import without_values
from ciwait.model.assessment import Fault, Finding
from ciwait.model.kinds import CLAIM, EVENT, POD, Query
from ciwait.model.objects import Obj
from ciwait.model.plan import Logs
from ciwait.model.pods import Event, Pod
from ciwait.model.questions import LogExcerpt, LogRequest
from ciwait.model.records import SavedFile
from ciwait.model.shapes import as_map

MOST_WAITS = 20
_MOST_OBJECTS = 5
_MOST_PODS = 3
_MOST_CONTAINERS = 8
_MOST_LINES = 50_000
_UNREAD = "it could not be read in time, or may not be read"


def evidence_of(
    findings: Sequence[Finding], faults: Sequence[tuple[Finding, Fault]], view: SideView
) -> tuple[SavedFile, ...]:
    unready = [each for each in findings if each.verdict.state != "ready"] or findings
    pods = _pods(unready, faults)
    objects = {each.obj.uid: each.obj for each in unready[:_MOST_OBJECTS]}
    objects |= {f.obj.uid: f.obj for _, f in faults[:_MOST_OBJECTS] if not isinstance(f.obj, Pod)}
    for pod, _ in pods:
        objects[pod.uid] = pod
        for name in pod.claims[:_MOST_OBJECTS]:
            objects |= {c.uid: c for c in view.find(Query(CLAIM, pod.namespace, name)) or ()}
    files = [_object(obj, view) for obj in objects.values()]
    files += [_events(list(objects.values()), view)] if objects else []
    return (*files, *(log for pod, options in pods for log in _logs(pod, options, view)))


def _pods(
    findings: Sequence[Finding], faults: Sequence[tuple[Finding, Fault]]
) -> list[tuple[Pod, Logs]]:
    """One with each fault first, then others that have one, then any."""
    at_fault = [(fault.obj, finding.wait.logs) for finding, fault in faults]
    one_each = dict(zip((fault.group for _, fault in faults), at_fault, strict=True))
    others = [(pod, finding.wait.logs) for finding in findings for pod in finding.pods]
    ranked = (*one_each.values(), *at_fault, *sorted(others, key=lambda pair: pair[0].ready))
    distinct = {pod.uid: (pod, options) for pod, options in ranked if isinstance(pod, Pod)}
    return list(distinct.values())[:_MOST_PODS]


def _object(obj: Obj, view: SideView) -> SavedFile:
    name = f"{obj.kind}-{obj.name}.json"
    if not isinstance(obj, Pod):
        return SavedFile(name, saved(obj))
    found = view.find(Query(POD, obj.namespace, obj.name, whole=True))
    if whole := next((each for each in found or () if each.uid == obj.uid), None):
        return SavedFile(name, saved(whole))
    return SavedFile(name, missing=_UNREAD if found is None else "the pod has gone")


def saved(obj: Obj) -> str:
    metadata = {k: v for k, v in as_map(obj.raw.get("metadata")).items() if k != "managedFields"}
    return json.dumps(
        without_values(obj.raw | {"metadata": metadata}), indent=2, ensure_ascii=False
    )


def _events(objects: Sequence[Obj], view: SideView) -> SavedFile:
    lines = []
    is_read = False
    for obj in objects:
        about = f"involvedObject.uid={obj.uid}"
        events = view.find(Query(EVENT, obj.namespace or "default", fields=about))
        is_read |= events is not None
        lines += [_event_line(obj, each) for each in events or () if isinstance(each, Event)]
    missing = "there are none" if is_read else _UNREAD
    return SavedFile("events.txt", "\n".join(sorted(lines)), "" if lines else missing)


def _event_line(obj: Obj, event: Event) -> str:
    at = datetime.fromtimestamp(event.last, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    level = "Warning" if event.warning else "Normal"
    return f"{at}  {level:<7}  {obj.ref}  {event.reason} (x{event.count}): {event.message}"


def _logs(pod: Pod, options: Logs, view: SideView) -> Iterator[SavedFile]:
    started = [each for each in pod.containers if each.state != "waiting" or each.exit]
    for container in sorted(started, key=lambda each: each.ready)[:_MOST_CONTAINERS]:
        name = container.spec.name
        if not options.shows(name) or not options.tail:
            continue
        # While it waits to restart, its current log is the dead run's.
        has_previous = container.state == "running" and container.restarts
        for previous in (False, True) if has_previous else (False,):
            request = LogRequest(
                pod.namespace,
                pod.name,
                name,
                previous,
                tail=_MOST_LINES,
                regex=options.regex_for(name) or "",
                skip_regex=options.skip_regex_for(name) or "",
                with_start=True,
            )
            log = view.value(RunLogRead(request)) or LogExcerpt(pod.name, name, missing=_UNREAD)
            file = f"{pod.name}.{name}{'.previous' if previous else ''}.log"
            yield SavedFile(file, "\n".join(log.lines), log.missing)
