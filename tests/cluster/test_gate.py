"""From the input to the first read."""

import io
import threading
import time

from ciwait.cli.main import main


def test_a_slow_pipe_does_not_use_up_the_connect_timeout(cluster):
    class SlowPipe(io.BytesIO):
        first = threading.Lock()

        def read(self, *size):
            if self.first.acquire(blocking=False):
                time.sleep(4)
            return super().read(*size)

    pipe, log = SlowPipe(b"resource: namespace/default"), io.StringIO()
    arguments = ["-f", "-", "--connect-timeout=3s", f"--kubeconfig={cluster.kubeconfig}"]
    assert main(arguments, {}, pipe, log, log) == 0, log.getvalue()


def test_a_rule_for_pods_sees_the_whole_pod(ciwait, pods):
    pods.start(pods.create("one"))
    rules = [{"apiVersion": "v1", "kind": "Pod", "current": "status.phase == 'Running'"}]
    ciwait("--stable-for=0", waits={"rules": rules, "waits": ["pod/one"]}).finish(0)
