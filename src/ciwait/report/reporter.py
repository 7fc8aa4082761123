"""Sends a run's records to the log, and its result to every report that was asked for."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TextIO

from ciwait.masking.records import RecordMask
from ciwait.model.plan import Outputs, SecretValues
from ciwait.model.records import Record, RunResult, Started
from ciwait.report import files, github, json_report, junit, summary
from ciwait.report.evidence import Evidence
from ciwait.report.json_report import JsonLog
from ciwait.report.log import Log
from ciwait.report.stream import STDOUT, Stream, defuse
from ciwait.report.text import one_line

# A field of Outputs, and what fills that file.
FORMATS: dict[str, Callable[[RunResult], str]] = {
    "junit": junit.render,
    "summary": summary.render,
    "report": json_report.render,
}
_CI_VARIABLES = ("CI", "GITHUB_ACTIONS", "GITLAB_CI", "JENKINS_URL", "TF_BUILD")


class Reporter:
    def __init__(
        self,
        outputs: Outputs,
        environ: Mapping[str, str],
        stdout: TextIO,
        stderr: TextIO,
        comment: Callable[[RunResult], None] | None = None,
    ) -> None:
        self._comment = comment
        self._paths: dict[str, str] = {
            name: path for name in FORMATS if (path := getattr(outputs, name))
        }
        self._environ = environ
        self._stdout, self._stderr = Stream(stdout), Stream(stderr)
        self._complaints: list[str] = []
        self._mask, self._evidence_folder = RecordMask(), outputs.evidence
        self._spare = files.SpareDescriptors()
        self._log = _open_log(outputs, environ, self._stdout)

    def hide(self, secrets: SecretValues) -> None:
        self._mask.hide(secrets)

    def emit(self, record: Record) -> None:
        if isinstance(record, Started):
            self._mask.spare((*record.waits, *record.namespaces, *record.contexts))
        self._log.emit(self._mask.record(record))

    def flush(self) -> None:
        self._log.flush()

    def finish(self, result: RunResult) -> None:
        saved = {wait.name: wait.evidence for wait in result.waits}
        self._spare.release()
        result = self._mask.record(result)
        # Files come first, since a stalled reader of the log could block the rest.
        written = self._write_reports(result)
        self._write_step_files(result, written)
        if folder := self._evidence_folder:
            with self._complaining(f"--evidence {folder}"):
                Evidence(folder, self._mask, self._environ).write(result, saved)
        if self._comment and result.result != "cancelled":  # the job is about to be killed
            with self._complaining("the comment"):
                self._comment(result)
        with self._complaining("the log"):
            self._log.end_progress(result)
        self._print_reports(result)
        self._say([f"error: {problem}" for problem in result.problems])
        self._say_complaints()
        with self._complaining("the log"):
            self._log.finish(result)
            if isinstance(self._log, JsonLog) and self._environ.get("GITHUB_ACTIONS"):
                self._stderr.write(github.annotations(result, self._environ))
        self._say_complaints()

    def _write_reports(self, result: RunResult) -> dict[str, str]:
        written = {}
        pipes_last = sorted(self._paths.items(), key=lambda item: files.is_pipe(item[1]))
        for name, path in pipes_last:
            if path == self._environ.get("GITHUB_STEP_SUMMARY") and name == "summary":
                continue  # appended to below, rather than replaced
            if path not in STDOUT:
                with self._complaining(f"--{name} {path}"):
                    files.write(path, FORMATS[name](result), self._environ)
                    written[name] = path
        return written

    def _print_reports(self, result: RunResult) -> None:
        """Opened as a file, stdout would lose a redirected log, and its text could command CI."""
        for name, path in self._paths.items():
            if path in STDOUT:
                with self._complaining(f"--{name} {path}"):
                    self._stdout.write(defuse(FORMATS[name](result)))
                    self._stdout.flush()

    def _write_step_files(self, result: RunResult, written: Mapping[str, str]) -> None:
        if path := self._environ.get("GITHUB_STEP_SUMMARY"):
            with self._complaining(f"the job summary {path}"):
                used = files.size(path)
                text = summary.render(result, summary.MOST_BYTES - used)
                files.write(path, f"\n\n{text}" if used else text, self._environ, append=True)
        if (path := self._environ.get("GITHUB_OUTPUT")) and self._environ.get("CIWAIT_ACTION"):
            with self._complaining(f"the step's outputs {path}"):
                text = github.step_outputs(result, written, self._environ)
                files.write(path, text, self._environ, append=True)

    @contextmanager
    def _complaining(self, what: str) -> Iterator[None]:
        """Whatever stops one report must not stop the others, or hide the verdict."""
        try:
            yield
        except Exception as error:
            reason = isinstance(error, OSError) and error.strerror
            self._complaints.append(
                one_line(self._mask.quotation(f"cannot write {what}: {reason or repr(error)}"))
            )

    def _say_complaints(self) -> None:
        if self._environ.get("GITHUB_ACTIONS"):
            for complaint in self._complaints:
                self._stderr.write(github.annotation("warning", "Report not written", complaint))
        self._say([f"WARNING: {complaint}" for complaint in self._complaints])
        self._complaints.clear()

    def _say(self, lines: list[str]) -> None:
        self._stderr.write(defuse("".join(f"{one_line(line)}\n" for line in lines)))
        self._stderr.flush()


def _open_log(outputs: Outputs, environ: Mapping[str, str], stdout: Stream) -> Log | JsonLog:
    if outputs.format == "json":
        return JsonLog(stdout)
    # The old Windows console prints escape sequences as text.
    capable = environ.get("TERM") != "dumb" and (sys.platform != "win32" or "WT_SESSION" in environ)
    terminal = capable and stdout.isatty()
    forced = environ.get("FORCE_COLOR", "") not in ("", "0")
    colour = (terminal or forced) and not environ.get("NO_COLOR")
    if terminal and not outputs.shared and not any(environ.get(name) for name in _CI_VARIABLES):
        from ciwait.report.live import LiveLog  # `rich` is heavy, and CI never needs it

        return LiveLog(stdout, environ, colour=colour)
    return Log(stdout, environ, colour=colour)
