"""The kubelet's containerLogs endpoint. As on a real node, each run of a container is a file."""

import time
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

from tests.support.servers.https import Handler

TEXT = {"Content-Type": "text/plain"}
PULL_WORDS = {
    "ErrImagePull": "image can't be pulled",
    "ImagePullBackOff": "trying and failing to pull image",
}


def append_log(cluster, container_id, lines, at):
    stamp = datetime.fromtimestamp(at, UTC).strftime("%Y-%m-%dT%H:%M:%S.%f000Z ").encode()
    encoded = (line if isinstance(line, bytes) else line.encode() for line in lines)
    path = _log_file(cluster, container_id)
    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as log:
        log.write(b"".join(stamp + line + b"\n" for line in encoded))


def container_statuses(pod):
    status = pod.get("status", {})
    return status.get("initContainerStatuses", []) + status.get("containerStatuses", [])


class NoLog(Exception):
    pass


class LogHandler(Handler):
    """The server's owner is the node."""

    def do_GET(self):  # noqa: N802
        url, node = urlsplit(self.path), self.server.owner
        query = dict(parse_qsl(url.query))
        namespace, name, container = url.path.split("/")[-3:]
        pod = node.cluster.find(f"/api/v1/namespaces/{namespace}/pods/{name}")
        if not pod:
            return self.reply(404, f'pod "{name}" does not exist\n'.encode(), TEXT)
        try:
            run, collected = _choose_run(pod, container, "previous" in query)
        except NoLog as reason:
            return self.reply(400, str(reason).encode(), TEXT)
        if collected:
            return self.reply(200, f"unable to retrieve container logs for {run}".encode(), TEXT)
        self.begin(200, TEXT)
        room = int(query.get("limitBytes", 1 << 62))
        for lines in self._batches(pod, run, query):
            if data := _render(lines, query)[:room]:
                self.chunk(data)
                room -= len(data)
            if not room:
                break
        return self.chunk(b"")

    def _batches(self, pod, run, query):
        node, offset, tail = self.server.owner, 0, query.get("tailLines")
        path = _log_file(node.cluster, run)
        while True:
            more = "follow" in query and node.is_running(pod, run)
            data = b""
            if path.exists():
                with path.open("rb") as log:
                    log.seek(offset)
                    data = log.read()
            offset += data.rfind(b"\n") + 1
            lines = data.split(b"\n")[:-1]
            yield lines if tail is None else lines[max(0, len(lines) - int(tail)) :]
            if not more:
                return
            tail = None
            time.sleep(0.05)


def _log_file(cluster, container_id):
    return cluster.folder / "logs" / container_id.rpartition("/")[2]


def _choose_run(pod, container, previous):
    """The container ID to read, and whether its log is gone: one dead run is kept, no more."""
    where = f'container "{container}" in pod "{pod["metadata"]["name"]}"'
    status = next((each for each in container_statuses(pod) if each["name"] == container), None)
    if not status:
        raise NoLog(f"{where} is not available")
    state, last = status["state"], status.get("lastState", {}).get("terminated")
    if previous and not last:
        raise NoLog(f"previous terminated {where} not found")
    if previous or ("waiting" in state and last):
        return last["containerID"], "terminated" in state
    if "waiting" in state:
        reason = state["waiting"]["reason"]
        raise NoLog(f"{where} is waiting to start: {PULL_WORDS.get(reason, reason)}")
    return status["containerID"], False


def _render(lines, query):
    since = query.get("sinceTime", "")
    if "sinceSeconds" in query:
        since = datetime.fromtimestamp(time.time() - int(query["sinceSeconds"]), UTC).isoformat()
    since = since[:19].encode()  # the API server passes on whole seconds, in UTC
    kept = (line for line in lines if line[:19] >= since)
    if "timestamps" not in query:
        kept = (line.partition(b" ")[2] for line in kept)
    return b"".join(line + b"\n" for line in kept)
