"""Runs one call of kubectl, oc or Helm with its request log on, and hands those lines to ciwait.

    python -SI recorder.py FOLDER PROGRAM [ARGUMENT...]

It starts for each call, so it imports only the standard library. Whatever goes wrong with
recording, the program still runs as it was asked to.
"""

import json
import os
import re
import select
import signal
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

SOCKET = "calls"
_OF_KUBECTL = (
    *("annotate", "apply", "autoscale", "create", "delete", "expose", "label", "patch"),
    *("replace", "rollout", "run", "scale", "set"),
)
# Each program's subcommands that change a cluster.
CHANGING = {
    "kubectl": _OF_KUBECTL,
    "oc": (*_OF_KUBECTL, "new-app", "rollback", "start-build", "tag"),
    "helm": ("install", "upgrade", "rollback", "uninstall", "un", "del", "delete"),
}
# A request that creates an object does not name it, but these print its name.
PRINT_NAMES = ("autoscale", "create", "expose", "new-app", "run", "start-build")
_ONLY_READS = ("status", "history", "token", "view-last-applied", "edit-last-applied")
# Any other flag before the subcommand takes the next word as its value.
_SWITCH = re.compile(
    r"-h|--(help|debug|(kube-)?insecure-skip-tls-verify|match-server-version"
    r"|warnings-as-errors|disable-compression)"
)
_NOT_FOR_REAL = re.compile(r"--dry-run(=(?!none|false).*)?|--local(=true)?|-h|--help")
_INTERACTIVE = re.compile(r"-(i|t|it|ti)|--(stdin|tty|attach|rm|edit|interactive)(=true)?")
LOG_REQUESTS = "--vmodule=round_trippers=6"
_REQUEST = re.compile(
    rb'I\d{4} [\d:.]+ +\d+ round_trippers\.go:\d+\] (?:"Response" verb=")?'
    rb'(?:([A-Z]+)(?:" url="| )([^\s"]+)(?:" status="| )(\d*))?.*\n'
)
_START_OF_A_REQUEST = re.compile(rb"^I\d{0,4}(?: [\d:. ]*(?:r.*)?)?\Z", re.MULTILINE)
_PASSED_ON = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2")
_KEPT = 1 << 18  # bytes of each stream
_PATIENCE = 10


def tool_of(program: str) -> str:
    name = os.path.basename(program)
    return name if name in CHANGING else ""


def positions_of_words(arguments: Sequence[str]) -> list[int]:
    """Of what is neither a flag nor a flag's value. The first is the subcommand's."""
    positions, is_a_value = [], False
    for position, word in enumerate(own_arguments(arguments)):
        if not is_a_value and not word.startswith("-"):
            positions.append(position)
        takes_one = "=" not in word and (word.startswith("--") or re.fullmatch(r"-\w", word))
        is_a_value = not is_a_value and bool(takes_one) and not _SWITCH.fullmatch(word)
    return positions


def subcommand_of(arguments: Sequence[str]) -> tuple[str, str]:
    """With the next word, as in `rollout undo`."""
    first, second, *_ = [*(arguments[at] for at in positions_of_words(arguments)), "", ""]
    return first, second


def own_arguments(arguments: Sequence[str]) -> Sequence[str]:
    """What follows `--` is a container's command."""
    return arguments[: arguments.index("--")] if "--" in arguments else arguments


def flag_values(arguments: Sequence[str], *names: str) -> list[str]:
    words, values = own_arguments(arguments), []
    for word, following in zip(words, [*words[1:], ""], strict=False):
        for name in names:
            if word == name:
                values.append(following)
            elif word.startswith(f"{name}=") or (len(name) == 2 and word.startswith(name)):
                values.append(word.removeprefix(name).removeprefix("="))
    return values


def flag_value(arguments: Sequence[str], *names: str) -> str | None:
    return next(reversed(flag_values(arguments, *names)), None) or None


def changes_the_cluster(tool: str, arguments: Sequence[str]) -> bool:
    first, second = subcommand_of(arguments)
    if first not in CHANGING.get(tool, ()) or (tool != "helm" and second in _ONLY_READS):
        return False
    own = own_arguments(arguments)
    is_interactive = tool != "helm" and any(map(_INTERACTIVE.fullmatch, own))
    return not is_interactive and not any(map(_NOT_FOR_REAL.fullmatch, own))


def relay(child: "subprocess.Popen[bytes]", pipes: dict[int, Callable[[bytes], object]]) -> None:
    """Until the child ends. `pipes` keeps those that something which it started holds open."""
    has_ended = False
    while pipes and not has_ended:
        has_ended = child.poll() is not None
        for pipe in select.select(list(pipes), [], [], 0 if has_ended else 0.05)[0]:
            data = b""
            with suppress(OSError):
                pipes[pipe](read := os.read(pipe, 1 << 20))
                data = read
            if not data:  # if our reader has gone, the child now finds out
                del pipes[pipe]
                os.close(pipe)
    child.wait()


def write_all(descriptor: int, data: bytes) -> None:
    while data:
        select.select([], [descriptor], [])  # another process may have made it non-blocking
        with suppress(BlockingIOError):
            data = data[os.write(descriptor, data) :]


class _Recorder:
    def __init__(self, folder: str, *, hides_requests: bool) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(_PATIENCE)
        self._socket.connect(os.path.join(folder, SOCKET))
        self._hides_requests, self._is_heard = hides_requests, True
        self._unfinished = self._errors = self._output = b""

    def tell(self, **news: object) -> None:
        if self._is_heard:
            self._is_heard = False
            with suppress(OSError):
                self._socket.sendall(json.dumps(news).encode() + b"\n")
                self._is_heard = True

    def take_output(self, data: bytes) -> None:
        self._output = (self._output + data)[-_KEPT:]
        write_all(1, data)

    def take_errors(self, data: bytes) -> None:
        """A prompt has no line end, so only what may be half of a request's line is held back."""
        text, self._unfinished = self._unfinished + data, b""
        if data and (half := _START_OF_A_REQUEST.search(text)):
            text, self._unfinished = text[: half.start()], half[0]
        if found := [each for each in _REQUEST.findall(text) if each[0]]:
            self.tell(requests=[[part.decode(errors="replace") for part in r] for r in found])
        own = _REQUEST.sub(b"", text)
        self._errors = (self._errors + own)[-_KEPT:]
        write_all(2, own if self._hides_requests else text)

    def end(self, code: int) -> None:
        """Returns once ciwait has it all, so that the command cannot end before."""
        with suppress(OSError):
            self.take_errors(b"")
        errors, output = (each.decode(errors="replace") for each in (self._errors, self._output))
        self.tell(exit_code=code, errors=errors, output=output)
        with suppress(OSError):
            if self._is_heard:
                self._socket.recv(1)


def _takes_the_flag(folder: str, program: str, tool: str) -> bool:
    """Found out once for each program, since a script may change its PATH."""
    places = [program] if os.sep in program else [f"{d}/{program}" for d in os.get_exec_path()]
    found = next((os.stat(place) for place in places if os.access(place, os.X_OK)), None)
    if found is None:
        return False
    known = os.path.join(folder, f"program-{found.st_dev}-{found.st_ino}-{found.st_mtime_ns}")
    if not os.path.islink(known):
        harmless = [program, "version", LOG_REQUESTS, *([] if tool == "helm" else ["--client"])]
        null = subprocess.DEVNULL
        code = subprocess.call(harmless, stdin=null, stdout=null, stderr=null, timeout=_PATIENCE)
        with suppress(FileExistsError):
            os.symlink(str(code), known)
    return os.readlink(known) == "0"


def _kubeconfigs(arguments: Sequence[str], environ: Mapping[str, str]) -> list[tuple[str, str]]:
    """Read now, as the script may change or remove them next. A pipe is left to the program."""
    named = flag_value(arguments, "--kubeconfig")
    listed = environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
    found = []
    for path in [named] if named else listed.split(os.pathsep):
        if os.path.isfile(path) and not path.startswith(("/dev/fd/", "/dev/stdin")):
            with open(path, "rb") as file:
                data = file.read()
            text = data.decode(json.detect_encoding(data), errors="replace")
            found.append((os.path.abspath(path), text))
    return found


def _begin(folder: str, program: str, arguments: Sequence[str]) -> _Recorder | None:
    tool = tool_of(program)
    level = flag_value(arguments, "--v", "-v") or "0"
    # Above level 6 the lines have another form.
    logs_differently = flag_value(arguments, "--vmodule") or not re.fullmatch("[0-6]", level)
    if not changes_the_cluster(tool, arguments) or logs_differently:
        return None
    if not _takes_the_flag(folder, program, tool):
        return None
    kubeconfigs = _kubeconfigs(arguments, os.environ)
    recorder = _Recorder(folder, hides_requests=level != "6")
    recorder.tell(
        tool=tool,
        arguments=arguments,
        folder=os.getcwd(),
        environ=dict(os.environ),
        kubeconfigs=kubeconfigs,
    )
    return recorder


def _run(recorder: _Recorder, program: str, arguments: list[str]) -> int:
    at = positions_of_words(arguments)[0]
    errors, their_errors = os.pipe()
    output, their_output = os.pipe() if arguments[at] in PRINT_NAMES else (None, None)
    child = subprocess.Popen(
        [program, *arguments[: at + 1], LOG_REQUESTS, *arguments[at + 1 :]],
        stdout=their_output,
        stderr=their_errors,
        close_fds=False,  # for `-f <(…)`
    )
    for number in (getattr(signal, name) for name in _PASSED_ON):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: child.send_signal(received))
    for theirs in filter(None, (their_errors, their_output)):
        os.close(theirs)
    recorder.tell(pid=child.pid)
    pipes: dict[int, Callable[[bytes], object]] = {errors: recorder.take_errors}
    relay(child, pipes | ({output: recorder.take_output} if output else {}))
    recorder.end(child.returncode)
    return child.returncode


def main(folder: str, program: str, *arguments: str) -> None:
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    recorder = None
    with suppress(Exception):
        recorder = _begin(folder, program, arguments)
    try:
        if recorder is None:
            for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them
                signal.signal(number, signal.SIG_DFL)
            # A Helm plugin calls Helm again by this name.
            stand_in = os.path.join(folder, "bin", program)
            os.execvp(program, [stand_in if program == "helm" else program, *arguments])
        code = _run(recorder, program, list(arguments))
    except OSError as error:
        print(f"{program}: {error.strerror}", file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)
    if code < 0:
        with suppress(OSError):  # SIGKILL has no handler
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)


if __name__ == "__main__":
    main(*sys.argv[1:])
