"""Run ciwait as a user would, and look at what it prints and writes."""

import io
import json
import os
import re
import subprocess
import sys
import threading
import time
import traceback
from pathlib import Path

import junitparser
import yaml

from tests.support.api import PATIENCE

COMMAND = (sys.executable, "-m", "ciwait")


class Runner:
    """Starts runs in `folder`, with `kubeconfig` as KUBECONFIG and all three reports asked for."""

    def __init__(self, folder, kubeconfig, arguments=()):
        self._folder, self._kubeconfig, self._arguments = Path(folder), kubeconfig, arguments
        self._runs = []

    def __call__(self, *args, within=None, **options):
        """Run to the end, which must come `within` so many seconds, or else in a minute."""
        return self.start(*args, **options).finish(timeout=within)

    def start(
        self, *args, waits=None, stdin="", kubeconfig=None, env=None, process=None, command=()
    ):
        """Start a run, in a thread unless `process` is True or a command.

        `waits` is a wait file, as text or as data. Only a process takes relative paths from the
        run's folder, and signals. With a `command`, it is `ciwait run`.
        """
        folder = self._folder / f"run-{len(self._runs)}"
        folder.mkdir(parents=True)
        argv = [*map(str, args), *self._arguments]
        if waits is not None:
            text = waits if isinstance(waits, str) else yaml.safe_dump(waits, sort_keys=False)
            (folder / "waits.yaml").write_text(text, encoding="utf-8")
            argv += ["-f", str(folder / "waits.yaml")]
        argv += [f"--junit={folder}/junit.xml", f"--summary={folder}/summary.md"]
        argv += [f"--report={folder}/report.json"]
        if command:
            argv = ["run", *argv, "--", *map(str, command)]
        # Nothing else is inherited, so a run never reports to the CI job that runs the tests.
        environ = {"PATH": os.environ["PATH"], "HOME": str(folder)}
        environ |= {"KUBECONFIG": str(kubeconfig or self._kubeconfig), **(env or {})}
        stdin = stdin if isinstance(stdin, bytes) else stdin.encode()
        run = self.new_run(folder)
        if process:
            run.start_process([*(COMMAND if process is True else process), *argv], environ, stdin)
        else:
            run.start_thread(argv, environ, stdin)
        self._runs.append(run)
        return run

    def new_run(self, folder):
        return Run(folder)

    def close(self):
        for run in self._runs:
            if run.process:
                run.process.kill()
                run.process.wait()


class Run:
    """`log` has stdout and stderr as they came; `code` is None until the run has ended."""

    def __init__(self, folder):
        self.folder = folder
        self.code = self.process = self.seconds = None
        self._began = time.monotonic()
        self._written = []
        self._changed = threading.Condition()
        self._read_to = 0

    def __repr__(self):
        return f"<exit {self.code} after {self.seconds}s>"

    def until(self, probe, timeout=None):
        """Let the run go on until `probe()` is truthy or the time is up, and return its result."""
        with self._changed:
            return self._changed.wait_for(probe, PATIENCE if timeout is None else timeout)

    def ends_within(self, seconds):
        return self.until(lambda: self.code is not None, seconds)

    def wait_for(self, pattern, timeout=None):
        """Wait until the log matches a regular expression, further on than the last match."""
        regex = re.compile(pattern, re.MULTILINE)
        self.until(lambda: regex.search(self.log, self._read_to) or self.code is not None, timeout)
        found = regex.search(self.log, self._read_to)
        assert found, f"no {pattern!r} in the log (exit {self.code}):\n{self.log}"
        self._read_to = found.end()
        return found

    def keeps_waiting(self, seconds=1.0):
        """Assert that the run does not end. A busy machine makes this lenient, never flaky."""
        assert not self.ends_within(seconds), f"ended early, with exit {self.code}:\n{self.log}"

    def finish(self, code=None, timeout=None):
        """Wait for the end, and assert the exit code if one is given."""
        assert self.ends_within(timeout), f"still running after {timeout or PATIENCE}s:\n{self.log}"
        assert not re.search(r"^Traceback \(most|File .*/src/ciwait/", self.log, re.M), self.log
        assert code in (None, self.code), f"exit {self.code}, not {code}:\n{self.log}"
        if "PYTEST_CURRENT_TEST" in os.environ:
            print(self.log)  # pytest shows it if a later assertion fails
        return self

    @property
    def log(self):
        return "".join(text for _, text in self._written)

    @property
    def stdout(self):
        return "".join(text for stream, text in self._written if stream == "stdout")

    @property
    def stderr(self):
        return "".join(text for stream, text in self._written if stream == "stderr")

    @property
    def cases(self):
        """The JUnit test cases by name, as an independent parser reads them."""
        suites = junitparser.JUnitXml.fromfile(str(self.folder / "junit.xml"))
        return {case.name: case for suite in suites for case in suite}

    @property
    def outcomes(self):
        """Each JUnit case's `passed`, `failure`, `error` or `skipped`, by name."""
        return {
            name: type(case.result[0]).__name__.lower() if case.result else "passed"
            for name, case in self.cases.items()
        }

    @property
    def junit(self):
        return (self.folder / "junit.xml").read_text(encoding="utf-8")

    @property
    def summary(self):
        return (self.folder / "summary.md").read_text(encoding="utf-8")

    @property
    def report(self):
        return json.loads((self.folder / "report.json").read_text(encoding="utf-8"))

    def start_thread(self, argv, environ, stdin):
        from ciwait.cli.main import main

        def run():
            streams = Output(self, "stdout"), Output(self, "stderr")
            try:
                self._end(main(argv, environ, io.BytesIO(stdin), *streams))
            except BaseException:
                self.write("stderr", traceback.format_exc())
                self._end(-1)

        threading.Thread(target=run, daemon=True).start()

    def start_process(self, command, environ, stdin):
        (self.folder / "stdin").write_bytes(stdin)
        with (self.folder / "stdin").open("rb") as source:
            self.process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=environ,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )

        def copy(name):
            with getattr(self.process, name) as pipe:
                for line in pipe:
                    self.write(name, line.decode(errors="replace"))

        def run():
            errors = threading.Thread(target=copy, args=("stderr",), daemon=True)
            errors.start()
            copy("stdout")
            errors.join()
            self._end(self.process.wait())

        threading.Thread(target=run, daemon=True).start()

    def write(self, stream, text):
        with self._changed:
            self._written.append((stream, text))
            self._changed.notify_all()

    def _end(self, code):
        with self._changed:
            self.code, self.seconds = code, round(time.monotonic() - self._began, 2)
            self._changed.notify_all()


class Output(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, run, name):
        self._run, self._name = run, name

    def write(self, text):
        self._run.write(self._name, text)
        return len(text)
