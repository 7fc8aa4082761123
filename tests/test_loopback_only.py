"""The guard around tests whose programs would reach outward."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.loopback_only import REFUSED, is_loopback_only

ROOT = Path(__file__).parents[1]


def guarded(code, **options):
    command = [sys.executable, "-m", "tests.support.loopback_only", sys.executable, "-c", code]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, **options)


def test_the_command_has_no_route():
    done = guarded("print(open('/proc/net/route').read())")
    if done.returncode == REFUSED:
        pytest.skip(done.stderr)
    (heading,) = done.stdout.strip().splitlines()
    assert heading.startswith("Iface")


@pytest.mark.skipif(is_loopback_only(), reason="there is no network to refuse")
def test_it_refuses_where_it_cannot_make_a_network_of_its_own(tmp_path):
    done = guarded("print('ran')", env={"PATH": str(tmp_path)})
    assert (done.returncode, done.stdout) == (REFUSED, "")
