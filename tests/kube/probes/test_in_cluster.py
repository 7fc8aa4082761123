"""What a real node cannot be made to do: a scripted API server with an app behind it."""

import base64
import contextlib
import hashlib
import json
import socket
import threading
from urllib.parse import urlsplit

import pytest
from websocket import ABNF, frame_buffer

from ciwait.kube.auth.login import connect
from ciwait.kube.watch.client import Client
from ciwait.model.plan import Connection
from ciwait.model.questions import Answer, Get, Route
from ciwait.probes import in_cluster
from tests.kube.servers import Scripted

ROUTE = Route("shop", "web", "web-1", 8080, ("uid", 0))
PREFIX = "/api/v1/namespaces/shop/services/web:80/proxy"
JSON = {"Content-Type": "application/json"}


def status(code, message, **details):
    body = {"kind": "Status", "apiVersion": "v1", "message": message, "details": details}
    return lambda request: request.answer(code, body, JSON)


def hang(request):
    request.send(b"", then_hang=True)


def forward_to(app):
    def frame(data):
        return ABNF(1, opcode=ABNF.OPCODE_BINARY, mask_value=0, data=data).format()

    def script(request):
        key = request.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
        upgrade = (
            b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            b"Sec-WebSocket-Protocol: v4.channel.k8s.io\r\nSec-WebSocket-Accept: %s\r\n\r\n"
        ) % base64.b64encode(hashlib.sha1(key.encode()).digest())
        request.send(upgrade + frame(b"\0\x90\x1f") + frame(b"\1\x90\x1f"))
        with socket.create_connection(("127.0.0.1", urlsplit(app.url).port)) as upstream:

            def answers():
                with contextlib.suppress(OSError, ValueError):
                    while data := upstream.recv(1000):
                        request.send(frame(b"\0" + data))

            threading.Thread(target=answers, daemon=True).start()
            frames = frame_buffer(lambda size: request.rfile.read(size) or 1 / 0, True)
            while True:
                upstream.sendall(frames.recv_frame().data[1:])

    return script


@pytest.fixture
def app(stack):
    return stack.enter_context(Scripted(lambda request: request.answer(200, b"v2" * 3000)))


@pytest.fixture
def ask(serve, stack, authority):
    def run(proxy, forward=None, url="http://web:80/version", before=None, **options):
        def route(request):
            if request.path == "/version" and proxy is not forward:
                return request.answer(200, {})
            return (forward if "portforward" in request.path else proxy)(request)

        run.server = serve(route)
        flags = Connection(
            server=run.server.url,
            token="the-token",
            certificate_authority=str(authority.certificate),
        )
        transport = stack.enter_context(
            contextlib.closing(connect(flags, None, {"KUBECONFIG": ""}))
        )
        get = Get(url, route=ROUTE, whole_body=True, **options)
        return in_cluster.ask_in_cluster(get, ROUTE, before, Client(transport, lambda: 0))

    return run


@pytest.mark.parametrize("code", [401, 403, 404, 429, 503])
def test_an_apps_error_is_its_own(ask, code):
    answer = ask(lambda request: request.answer(code, {"error": "no"}, JSON))
    assert (answer.status, json.loads(answer.body)) == (code, {"error": "no"})
    assert len(ask.server.requests) == 1


def test_an_app_that_is_an_api_server_itself_may_refuse(ask):
    assert ask(status(403, 'User "system:anonymous" cannot get path "/"')).status == 403


@pytest.mark.parametrize(
    "proxy",
    [
        status(403, "forbidden", kind="services"),
        status(403, 'a gateway says: cannot get resource "services/proxy"'),
        status(503, "error trying to reach service: read: connection reset by peer"),
        status(503, "error trying to reach service: EOF"),
        hang,
    ],
    ids=["denied", "gateway", "reset", "closed", "hangs"],
)
def test_a_port_forward_takes_over(ask, app, monkeypatch, proxy):
    monkeypatch.setattr(in_cluster, "_FIRST_PATIENCE", 0.3)
    answer = ask(proxy, forward_to(app))
    assert (answer.body, bool(answer.forwarded)) == ("v2" * 3000, True)
    assert "the-token" not in str(app.requests[0][1])
    assert ask(None, forward_to(app), before=answer).status == 200
    assert not any("/proxy" in path for path, _ in ask.server.requests)


def test_tls_inside_a_port_forward(ask, serve):
    app = serve(lambda request: request.answer(200, b"secure"))
    denied = status(403, "forbidden", kind="services")
    assert ask(denied, forward_to(app), "https://web:80/").body == "secure"


def test_after_a_refusal_a_port_forward_only_diagnoses(ask, app):
    answer = ask(status(503, "dial tcp: connect: connection refused"), forward_to(app))
    assert (answer.status, answer.only_on_loopback) == (0, True)


@pytest.mark.parametrize("name", ["Authorization", "Host", "Impersonate-User"])
def test_headers_that_the_server_would_read_go_only_to_the_app(ask, app, name):
    assert ask(lambda r: r.answer(401), forward_to(app), headers=((name, "sesame"),)).status == 200
    assert app.requests[0][1].get_all(name) == ["sesame"]
    assert not any("sesame" in str(headers) for _, headers in ask.server.requests)


def test_one_denial_after_an_answer_is_not_final(ask):
    denied = status(403, "forbidden", kind="pods")
    assert ask(denied, denied).denied
    assert not ask(denied, denied, before=ask(lambda request: request.answer(500))).denied


@pytest.mark.parametrize("to", ["/../../../secrets", f"{PREFIX}/%2e%2e/%2e%2e", "/api/v1/secrets"])
def test_a_redirect_never_leaves_the_proxy(ask, to):
    assert ask(lambda request: request.answer(302, b"", {"Location": to})).status == 302
    paths = [path for path, _ in ask.server.requests]
    assert all(path.startswith(PREFIX) and ".." not in path and "%2" not in path for path in paths)


def test_a_token_that_is_refused_is_not_taken_for_a_blocked_way(ask):
    refused = status(401, "Unauthorized")
    for before in (None, Answer(0, 200, forwarded="the proxy may not be used")):
        answer = ask(refused, refused, before=before)
        assert answer.problem.startswith("the server rejects the credentials: Unauthorized, using")
        assert answer.credentials_rejected


def test_a_401_from_an_app_that_is_an_api_server_itself_is_its_own(ask, stack):
    refused = status(401, "Unauthorized")
    app = stack.enter_context(Scripted(refused))
    answer = ask(lambda r: refused(r) if "proxy" in r.path else r.answer(200), forward_to(app))
    assert answer.status == 401
