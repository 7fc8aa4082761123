"""The process's entry point. It catches signals first, since importing the rest takes time."""

import gc
import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

from ciwait.cli.signals import Cancellation, Interrupted


def run(*, as_action: bool = False) -> NoReturn:
    cancellation = Cancellation()
    cancellation.install()
    # Most objects are JSON, which has no cycles: frequent collections would only cost time.
    gc.set_threshold(200_000, 20, 100)
    from ciwait.cli.action import read_action
    from ciwait.cli.main import main

    action = read_action(os.environ) if as_action else None
    argv, environ = (action.argv, action.environ) if action else (sys.argv[1:], os.environ)
    stdin = sys.stdin.buffer if sys.stdin else io.BytesIO()
    stdout, stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    try:
        code = main(argv, environ, stdin, stdout, stderr, cancellation, action)
    except Interrupted:
        code = 128 + (cancellation.signal or 0)
    for stream in (stdout, stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(code)  # tearing the interpreter down would take longer than many runs' last step
