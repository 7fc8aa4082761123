"""A virtual cluster in which a folder of tests/recordings happens again, as it was recorded."""

import functools
import json

from ciwait.model.shapes import as_time
from tests.support.manifests import RECORDINGS
from tests.support.playback import tracks
from tests.support.virtual.cluster import VirtualCluster
from tests.support.virtual.timeline import Timeline


@functools.cache
def _lines(case):
    lines = [
        json.loads(line)
        for name in ("watch.jsonl", "events.jsonl")
        for line in (RECORDINGS / case / name).read_text(encoding="utf-8").splitlines()
    ]
    return sorted(lines, key=lambda line: line["t"])


def replaying(case):
    """The cluster, whose time is the recording's, and the arguments that name what was deployed."""
    lines = _lines(case)
    # No object is seen before it was created, which pins the recording to the server's clock.
    epoch = max(as_time(ln["object"]["metadata"]["creationTimestamp"]) - ln["t"] for ln in lines)
    cluster = VirtualCluster(Timeline(epoch))
    for line in lines:
        happen = cluster.remove if line["type"] == "DELETED" else cluster.put
        cluster.at(line["t"], happen, line["object"])
    for track in tracks(case):
        for container_id, printed in track.logs.items():
            cluster.append_log(container_id, printed, track.began)
    namespace = lines[0]["object"]["metadata"]["namespace"]
    cluster.create_namespace(namespace)
    applied = json.loads((RECORDINGS / case / "applied.json").read_text(encoding="utf-8"))[-1]
    return cluster, (f"{applied['kind']}/{applied['metadata']['name']}", f"--namespace={namespace}")
