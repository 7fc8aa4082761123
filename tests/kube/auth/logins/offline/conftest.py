"""These load the clouds' libraries. `test_built_in.py` runs them, on loopback only."""

import json
import os
from types import SimpleNamespace

import pytest

from ciwait.kube.auth.logins.__main__ import main
from tests.kube.kubeconfigs import MARKER, V1
from tests.support.loopback_only import is_loopback_only
from tests.support.servers.clouds import Clouds


@pytest.fixture(autouse=True)
def _only_loopback():
    if not is_loopback_only():
        pytest.exit("Run these through `python -m tests.support.loopback_only`.", 2)


@pytest.fixture
def clouds(authority, tmp_path):
    with Clouds(authority, tmp_path) as started:
        yield started


@pytest.fixture
def log_in(clouds, monkeypatch, capsys, tmp_path):
    """Runs a login in this process, with only these variables."""

    def run(extra, arguments, variables):
        for name in list(os.environ):
            monkeypatch.delenv(name)
        own = {"HOME": str(tmp_path), "KUBERNETES_EXEC_INFO": json.dumps({"apiVersion": V1})}
        for name, value in (own | variables).items():
            monkeypatch.setenv(name, value)
        code = main([extra, *arguments])
        out, error = capsys.readouterr()
        assert MARKER not in error
        holder = clouds.holder(json.loads(out)["status"]["token"]) if code == 0 else None
        return SimpleNamespace(code=code, holder=holder, error=error)

    return run
