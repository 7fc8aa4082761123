"""Runs the installed ciwait and the real kubectl, and measures their processes. Linux only."""

import os
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.support import binaries

CIWAIT = str(Path(sys.executable).with_name("ciwait"))
# A child's peak memory starts at its parent's, so a small process must stand between.
LAUNCH = """
import os, sys, time
began = time.monotonic()
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[
    (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)])
print(pid, flush=True)
_, status, usage = os.wait4(pid, 0)
print(status, began, time.monotonic(), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
"""


class Usage(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float
    ended: float


class Row(NamedTuple):
    work: str
    peer: str
    ours: str
    target: str
    met: bool


class Process:
    def __init__(self, command, environ):
        launch = [sys.executable, "-SI", "-c", LAUNCH, *map(str, command)]
        self._launcher = subprocess.Popen(launch, env=environ, stdout=subprocess.PIPE, text=True)
        self.pid = int(self._launcher.stdout.readline())

    def cpu(self):
        """So far, over all its threads, those that have ended included."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def count(self, what):
        """Of `fd` or `task`. Zero once it has ended."""
        try:
            return len(os.listdir(f"/proc/{self.pid}/{what}"))  # noqa: PTH208
        except OSError:
            return 0

    def finish(self):
        status, began, ended, cpu, megabytes = map(float, self._launcher.communicate()[0].split())
        assert status == 0, f"{self._launcher.args[4:9]} failed"
        return Usage(ended - began, cpu, megabytes, ended)


def medians(usages):
    return Usage(*map(median, zip(*usages, strict=True)))


class Tools:
    def __init__(self, cluster):
        self.cluster = cluster
        self.environ = os.environ | {"KUBECONFIG": str(cluster.kubeconfig), "HOME": cluster.folder}
        self.junit = f"--junit={cluster.folder}/junit.xml"

    def kubectl(self, *args):
        return Process([binaries.find("kubectl"), *args], self.environ)

    def ciwait(self, *args):
        return Process([CIWAIT, *args], self.environ)

    def wait(self, *args):
        return self.ciwait("wait", *args, self.junit)

    def compare(self, runs, *starts):
        """Runs take turns, after one each to warm up, so that drift hits all alike."""
        rounds = [[start().finish() for start in starts] for _ in range(runs + 1)]
        return [medians(usages) for usages in zip(*rounds[1:], strict=True)]

    def requests(self, start):
        before = len(self.cluster.audit())
        start().finish()
        return len(self.cluster.audit()) - before
