"""A virtual cluster in which a folder of tests/recordings happens again, as it was recorded."""

import functools
import json

from ciwait.model.shapes import as_time
from tests.support.manifests import RECORDINGS
from tests.support.playback import tracks
from tests.support.virtual.cluster import VirtualCluster
from tests.support.virtual.objects import merged
from tests.support.virtual.timeline import Timeline

CASES = sorted(path.name for path in RECORDINGS.iterdir() if path.is_dir())


@functools.cache
def recorded_lines(case):
    lines = [
        json.loads(line)
        for name in ("watch.jsonl", "events.jsonl")
        for line in (RECORDINGS / case / name).read_text(encoding="utf-8").splitlines()
    ]
    return sorted(lines, key=lambda line: line["t"])


def replaying(case, annotations=None):
    """The cluster, whose time is the recording's, and the arguments that name what was deployed."""
    lines = recorded_lines(case)
    applied = json.loads((RECORDINGS / case / "applied.json").read_text(encoding="utf-8"))[-1]
    # No object is seen before it was created, which pins the recording to the server's clock.
    epoch = max(as_time(ln["object"]["metadata"]["creationTimestamp"]) - ln["t"] for ln in lines)
    cluster = VirtualCluster(Timeline(epoch))
    for line in lines:
        happen = cluster.remove if line["type"] == "DELETED" else cluster.put
        obj = line["object"]
        if annotations and obj["kind"] == applied["kind"]:
            obj = merged(obj, {"metadata": {"annotations": annotations}})
        cluster.at(line["t"], happen, obj)
    for track in tracks(case):
        for container_id, printed in track.logs.items():
            cluster.append_log(container_id, printed, track.began)
    namespace = lines[0]["object"]["metadata"]["namespace"]
    cluster.create_namespace(namespace)
    return cluster, (f"{applied['kind']}/{applied['metadata']['name']}", f"--namespace={namespace}")
