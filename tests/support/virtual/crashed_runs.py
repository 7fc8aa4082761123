"""How a virtual cluster answers for the log of a run that has died."""

from ciwait.logs.crashed_run import LINES, CrashedRunRead
from tests.support.servers.container_logs import container_statuses
from tests.support.virtual.api import serves


@serves(CrashedRunRead)
def crashed_run(reading, read):
    run, cluster = read.of, reading.cluster

    def look():
        pod = cluster.find(f"/api/v1/namespaces/{run.namespace}/pods/{run.pod}") or {}
        for status in container_statuses(pod):
            ended = status["state"].get("terminated") or status.get("lastState", {}).get(
                "terminated"
            )
            if status["name"] == run.container and ended:
                return tuple(text for _, text in cluster.logs[ended.get("containerID")])[-LINES:]
        return None

    return reading.load("logs", look)
