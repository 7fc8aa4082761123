"""Play what a real kubelet reported for a recorded pod onto a live one."""

import functools
import json
import re
import time
from datetime import UTC, datetime
from typing import NamedTuple

from tests.support.manifests import RECORDINGS
from tests.support.pods import container_id, reference, timestamp
from tests.support.servers.container_logs import append_log, container_statuses

TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")
CONTAINER_ID = re.compile(r"containerd://\w+")


class Track(NamedTuple):
    """One recorded pod, up to its deletion."""

    pod: dict  # as last seen
    began: float  # Unix time of its creation
    steps: list  # (seconds since its creation, the Pod or an Event)
    logs: dict  # container ID to what that run printed


@functools.cache
def tracks(case):
    """A recording's pods in order of creation, less those of an earlier revision."""
    watch, events, logs = (
        [json.loads(line) for line in (RECORDINGS / case / name).read_text().splitlines()]
        for name in ("watch.jsonl", "events.jsonl", "logs.jsonl")
    )
    # Timestamps are truncated, so the latest of these estimates is the closest.
    zero = max(
        _unix(record["object"]["metadata"]["creationTimestamp"]) - record["t"]
        for record in watch + events
    )
    by_pod = {}
    for record in watch:
        metadata = record["object"]["metadata"]
        if record["object"]["kind"] == "Pod" and "deletionTimestamp" not in metadata:
            by_pod.setdefault(metadata["uid"], []).append(record)
    return [_track(seen, events, logs, zero) for seen in by_pod.values() if seen[0]["t"] >= 0]


def _track(seen, events, logs, zero):
    pod, start = seen[-1]["object"], seen[0]["t"]
    name, uid = pod["metadata"]["name"], pod["metadata"]["uid"]
    about = [event for event in events if event["object"]["involvedObject"].get("uid") == uid]
    records = sorted(seen[1:] + about, key=lambda record: record["t"])
    printed = {}
    for record in seen:
        for status in container_statuses(record["object"]):
            # Logs were fetched just after each change, and recorded when they differed.
            bodies = [
                log["body"]
                for log in logs
                if (log["pod"], log["container"], log["previous"]) == (name, status["name"], False)
                and log["status"] == 200
                and log["t"] <= record["t"] + 0.5
                and not log["body"].startswith("unable to retrieve")
            ]
            if bodies and "containerID" in status:
                printed[status["containerID"]] = bodies[-1].splitlines()
    return Track(pod, zero + start, [(r["t"] - start, r["object"]) for r in records], printed)


def _unix(text):
    return datetime.fromisoformat(text).timestamp()


class Playback:
    """The live pod needs containers of the same names as the recorded one's."""

    def __init__(self, cluster, pod, track, speed):
        self._cluster, self._pod, self._track, self._speed = cluster, pod, track, speed
        self._began = time.time()
        self._times = {}
        self._unprinted = dict(track.logs)
        old, new = track.pod["metadata"], pod["metadata"]
        self._renames = {
            f"{old['namespace']}/{old['name']}": f"{new['namespace']}/{new['name']}",
            f"{old['name']}_{old['namespace']}": f"{new['name']}_{new['namespace']}",
            old["name"]: new["name"],
            old["uid"]: new["uid"],
            track.pod["spec"]["containers"][0]["image"]: pod["spec"]["containers"][0]["image"],
        }
        self._old_names = re.compile("|".join(map(re.escape, self._renames)))

    def steps(self):
        """Yield the Unix time at which each step is due, and a function that takes it."""
        for offset, obj in self._track.steps:
            report = self._report_status if obj["kind"] == "Pod" else self._report_event
            yield self._began + offset / self._speed, functools.partial(report, obj)

    def _report_status(self, recorded):
        for status in container_statuses(recorded):
            if lines := self._unprinted.pop(status.get("containerID"), None):
                run = container_id(self._pod, status["containerID"])
                append_log(self._cluster, run, lines, time.time())
        self._cluster.replace_status(self._pod, self._translate(recorded["status"]))

    def _report_event(self, recorded):
        event = self._translate(recorded)
        event["metadata"] = {"name": event["metadata"]["name"]}
        event["involvedObject"] |= reference(self._pod)
        self._cluster.apply(event, self._pod["metadata"]["namespace"])

    def _translate(self, value):
        text = self._old_names.sub(lambda found: self._renames[found[0]], json.dumps(value))
        text = CONTAINER_ID.sub(lambda found: container_id(self._pod, found[0]), text)
        return json.loads(TIMESTAMP.sub(self._shift, text))

    def _shift(self, found):
        if found[0] not in self._times:
            precise = bool(found[1])
            offset = _unix(found[0]) + (0 if precise else 0.5) - self._track.began
            at = min(time.time(), self._began + max(0, offset) / self._speed)
            micro = datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
            self._times[found[0]] = micro if precise else timestamp(at)
        return self._times[found[0]]
