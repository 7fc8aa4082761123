import os
import sys
import threading

import pytest

from ciwait.kube.auth import plugin_process as child
from tests.support.api import eventually


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
def test_a_program_that_the_child_leaves_running_keeps_no_thread_of_ours(tmp_path, monkeypatch):
    monkeypatch.setattr(child, "_LINGER", 0.05)
    os.mkfifo(tmp_path / "pipe")
    before = set(threading.enumerate())
    running = child.Child(["sh", "-c", 'cat "$0" & echo done', str(tmp_path / "pipe")], os.environ)
    try:
        eventually(lambda: running.stdout == "done\n")
        assert running.wait(30) == 0
        eventually(lambda: set(threading.enumerate()) <= before, timeout=10)
    finally:
        (tmp_path / "pipe").write_text("")  # ends cat
