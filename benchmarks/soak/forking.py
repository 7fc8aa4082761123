"""Forks each run from a process that has imported ciwait, since imports are most of its cost."""

import multiprocessing
import os
import sys
import threading
from multiprocessing.connection import wait

from ciwait.cli.process import run
from tests.support.runner import COMMAND, Run, Runner

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__, "ciwait.cli.main", "ciwait.cli.gate"])
_REAPING = threading.Lock()  # starting one process collects the exit codes of the others


class ForkingRunner(Runner):
    def new_run(self, folder):
        return _ForkedRun(folder)

    def close(self):
        for each in self._runs:
            if each.code is None:
                each.fork.kill()
                each.ends_within(None)


class _ForkedRun(Run):
    def start_process(self, command, environ, stdin):
        ours, theirs = _FORKS.Pipe(duplex=False)
        arguments = command[len(COMMAND) :], environ, self.folder, theirs
        self.fork = _FORKS.Process(target=_become_ciwait, args=arguments)
        with _REAPING, theirs:
            self.fork.start()
        threading.Thread(target=self._follow, args=(ours,), daemon=True).start()

    def _follow(self, pipe):
        with pipe, open(pipe.fileno(), errors="replace", closefd=False) as lines:
            for line in lines:
                self.write("stdout", line)
        wait([self.fork.sentinel])
        with _REAPING:
            self._end(self.fork.exitcode)


def _become_ciwait(argv, environ, folder, output):
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output.fileno(), stream.fileno())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environ)
    sys.argv[1:] = argv
    run()
