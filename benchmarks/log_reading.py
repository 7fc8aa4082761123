"""What the check for new errors costs when every pod floods its log."""

import contextlib
import threading
import time
from unittest import mock

from benchmarks.fleet import Fleet, in_parallel
from benchmarks.measuring import CIWAIT, Process, Row
from benchmarks.recording import Recorded
from tests.support.servers.container_logs import LogHandler, append_log
from tests.support.servers.node import Node

_A_MEGABYTE = [f"INFO order {number:05} shipped: {'x' * 150}" for number in range(5000)]
_MOST_MEGABYTES, _LIMIT, _WATCHED_FOR = 250, 48 * 2**20 / 1e6, 10
_NOISE = 1.05  # the same reads find more or fewer lines, by when they come


class LogReading(Recorded):
    def log_reading(self):
        with Node(self.cluster):
            for is_one, shape in ((True, "one Deployment"), (False, "a Deployment each")):
                (few, _), (many, usage) = (self._flooded(size, is_one) for size in (50, 500))
                work = f"`run` on 50 and on 500 pods that log 1 MB a second, in {shape}"
                shown = (
                    f"{few:.1f} MB and {many:.1f} MB of logs, {usage.megabytes:.0f} MB of memory"
                )
                # Each workload needs a sample of its own, until the run's limit is reached.
                same = (few * _NOISE, "no more bytes, within 5%")
                most, target = same if is_one else (_LIMIT, "48 MiB of logs")
                is_met = 0 < many <= most and usage.megabytes <= _MOST_MEGABYTES
                yield Row(work, "", shown, f"{target}, 250 MB", is_met)

    def _flooded(self, size, is_one):
        """The megabytes that the node sent, and ciwait's usage."""
        fleet, sent, send = Fleet(self.cluster, None), [], LogHandler.chunk
        replicas = size if is_one else 1
        in_parallel(lambda n: fleet.deployment(f"web-{n}", replicas), range(size // replicas))
        (pod, *_) = self.cluster.list("v1", "Pod", fleet.namespace)
        time.sleep(2)  # so that the pods are older than the deploy

        def counted(handler, data):
            sent.append(len(data))
            send(handler, data)

        with self._flooding(pod), mock.patch.object(LogHandler, "chunk", counted):
            # With no controller to replace the pods, a new ConfigMap makes ciwait watch their logs.
            kubectl = f"kubectl -n {fleet.namespace}"
            script = f"{kubectl} label deployment --all a=b && {kubectl} create configmap a"
            command = [CIWAIT, "run", self.junit, "--", "sh", "-c", script]
            usage = Process(command, self.with_kubectl).finish()
        assert usage.seconds > _WATCHED_FOR, "the logs were not watched"
        return sum(sent) / 1e6, usage

    @contextlib.contextmanager
    def _flooding(self, pod):
        """A fleet's containers have one ID, and so share one file."""
        run, is_over = pod["status"]["containerStatuses"][0]["containerID"], threading.Event()

        def flood():
            while True:
                for rotated in self.cluster.folder.glob("logs/*"):
                    if rotated.stat().st_size > 10e6:
                        rotated.write_bytes(b"")
                append_log(self.cluster, run, _A_MEGABYTE, time.time())
                if is_over.wait(1):
                    return

        threading.Thread(target=flood).start()
        try:
            yield
        finally:
            is_over.set()
