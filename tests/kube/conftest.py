import json
import os
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from ciwait.kube.auth.login import connect
from ciwait.model.errors import ApiError
from ciwait.model.plan import Connection
from tests.kube.kubeconfigs import data, plugin
from tests.kube.servers import Scripted
from tests.support.cluster import unique
from tests.support.servers.pki import Authority


@pytest.fixture
def stack():
    with ExitStack() as exits:
        yield exits


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    """One that the cluster does not trust."""
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def serve(stack, authority, tmp_path):
    """Starts a scripted TLS server. Its `entry` is a kubeconfig's cluster."""

    def start(script):
        tls = authority.issue(tmp_path / "scripted", "scripted").server_context()
        server = stack.enter_context(Scripted(script, tls))
        ca = data(authority.certificate)
        server.entry = {"server": server.url, "certificate-authority-data": ca}
        return server

    return start


@pytest.fixture
def real(cluster):
    """The real API server, as a kubeconfig's cluster."""
    return {"server": cluster.server, "certificate-authority-data": data(cluster.ca_file)}


@pytest.fixture(scope="session")
def tokens(cluster):
    """Tokens of the service accounts `ann` and `bob`, which have no rights."""
    namespace = cluster.create_namespace()
    return {name: cluster.token_for(namespace, name=name) for name in ("ann", "bob")}


@pytest.fixture
def seen_as(cluster):
    """Sends one request with `send(path)`, and gives the user's name in the server's audit log."""
    cluster.require_throwaway("the audit log")
    log = cluster.folder / "audit.jsonl"

    def identify(send):
        name, start = unique("absent"), log.stat().st_size
        outcome = send(f"/api/v1/namespaces/{name}")
        with log.open() as file:
            file.seek(start)
            events = [json.loads(line) for line in file if name in line]
        assert events, f"the request did not arrive: {outcome}"
        return events[-1]["user"]["username"].rpartition(":")[2]

    return identify


@pytest.fixture
def whoami(seen_as):
    def identify(transport):
        def send(path):
            with pytest.raises(ApiError) as caught:
                transport.get(path, timeout=30)
            assert caught.value.status in (403, 404), caught.value

        return seen_as(send)

    return identify


@pytest.fixture
def like_kubectl(cluster, seen_as, whoami):
    """Asserts that ciwait and kubectl reach the real server as the same user, and names it."""

    def compare(environ, *kubectl_flags, context=None, **flags):
        environ = {"KUBECONFIG": "", "PATH": "/usr/bin:/bin"} | environ
        with closing(connect(Connection(**flags), context, environ)) as transport:
            ours = whoami(transport)
        arguments = (*kubectl_flags, "get", "--raw")
        theirs = seen_as(lambda path: cluster.kubectl(*arguments, path, check=False, env=environ))
        assert ours == theirs
        return ours

    return compare


@pytest.fixture
def stuck(tmp_path):
    """A plugin whose child holds a pipe open: reading `pipe` ends when both are dead."""
    user = plugin('echo >> "$1/runs"; echo sign in >&2; sleep 60 > "$1/pipe" & wait', tmp_path)
    os.mkfifo(tmp_path / "pipe")
    pipe = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)

    def running():
        try:
            return bool(os.read(pipe, 1))
        except BlockingIOError:
            return True

    yield SimpleNamespace(user=user, running=running)
    os.close(pipe)
