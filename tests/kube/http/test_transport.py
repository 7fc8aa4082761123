"""Requests and streams: what arrives, and what each kind of trouble becomes."""

import gzip
import json
import socket
import socketserver
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from ciwait.kube.auth.kubeconfig import Entry
from ciwait.kube.auth.profile import endpoint_of
from ciwait.kube.http.failures import explain_failure
from ciwait.masking.mask import Mask
from ciwait.model.errors import ApiError, Unreachable
from tests.kube.kubeconfigs import SECRET, data, open_transport, refusal
from tests.kube.servers import Proxy, Scripted, Server
from tests.support.servers.pki import KeyPair

USER = {"token": SECRET}
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n"
UNCHUNKED = b"HTTP/1.1 200 OK\r\n\r\nhi"


def test_the_real_server_gives_bodies_dates_and_errors(cluster, real, namespace):
    transport = open_transport(real, {"token": cluster.token})
    reply = transport.get(
        "/api/v1/namespaces", {"fieldSelector": f"metadata.name={namespace}"}, timeout=30
    )
    assert [item["metadata"]["name"] for item in json.loads(reply.body)["items"]] == [namespace]
    assert reply.date == pytest.approx(time.time(), abs=60)
    with refusal('namespaces "absent" not found', ApiError) as caught:
        transport.get("/api/v1/namespaces/absent", timeout=30)
    assert caught.value.status == 404
    with refusal("404 page not found", ApiError):
        transport.stream("/apis/absent.example/v1/things", timeout=30)


def test_a_hundred_real_watches_deliver_and_close(cluster, real, namespace):
    transport = open_transport(real, {"token": cluster.token})
    path = f"/api/v1/namespaces/{namespace}/configmaps"
    query = {"watch": "1", "resourceVersion": cluster.get(path)["metadata"]["resourceVersion"]}
    streams = [transport.stream(path, query, timeout=60) for _ in range(100)]
    readers = [stream.chunks() for stream in streams]
    cluster.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}, namespace)
    assert all(b'"ADDED"' in next(reader) for reader in readers)
    with ThreadPoolExecutor(100) as pool:
        rests = [pool.submit(list, reader) for reader in readers]
        for stream in streams:
            stream.close()
        assert [rest.exception(10) for rest in rests] == [None] * 100


def test_bodies_come_compressed_over_one_connection(serve):
    headers = {"Content-Encoding": "gzip", "Date": "Thu, 01 Jan 1970 00:01:00 GMT"}
    server = serve(lambda request: request.answer(200, gzip.compress(b"pods"), headers))
    transport = open_transport(server.entry, USER)
    for _ in range(3):
        reply = transport.get("/a", {"labelSelector": "a in (b,c)&d"}, accept="x/y", timeout=30)
        assert (reply.body, reply.date) == (b"pods", 60)
    path, sent = server.requests[0]
    assert path == "/a?labelSelector=a+in+%28b%2Cc%29%26d"
    assert (sent["Accept"], sent["Accept-Encoding"], server.connections) == ("x/y", "gzip", 1)


@pytest.mark.parametrize(
    ("status", "body", "headers", "message", "delay"),
    [
        (429, {"message": "slow down"}, {"Retry-After": "7"}, "slow down", 7),
        (429, {"message": "busy", "details": {"retryAfterSeconds": 2}}, {}, "busy", 2),
        (
            503,
            b"",
            {"Retry-After": "1 Jan 2001 00:00:09 GMT", "Date": "1 Jan 2001 00:00:00 GMT"},
            "Service Unavailable",
            9,
        ),
        (
            502,
            b"<html><title>502 Bad\nGateway</title>",
            {"Retry-After": "soon"},
            "502 Bad Gateway",
            None,
        ),
        (500, b"\xff" * 200_000, {}, "\ufffd" * 1000, None),
        (403, f"{SECRET} is banned".encode(), {}, "[redacted] is banned", None),
        (
            302,
            b"",
            {"Location": f"/login?a={SECRET}"},
            "redirected to /login, and ciwait follows no redirects",
            None,
        ),
    ],
    ids=range(7),
)
def test_an_error_status_is_reported_after_one_attempt(
    serve, status, body, headers, message, delay
):
    server = serve(lambda request: request.answer(status, body, headers))
    with refusal(message, ApiError) as caught:
        open_transport(server.entry, USER).get("/", timeout=30)
    error = caught.value
    assert (error.status, str(error), error.retry_after) == (status, message, delay)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("sent", "hang", "words"),
    [
        (b"", False, "closed"),
        (b"", True, "no answer for 0.2s"),
        (CHUNKED, True, "no answer for 0.2s"),
        (CHUNKED, False, "closed before the answer was complete"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhi", False, "closed before"),
        (b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\nhello", False, "damaged"),
        (f"{SECRET}\r\n".encode(), False, "not HTTP"),
    ],
    ids=range(7),
)
def test_an_incomplete_answer_is_unreachable(serve, sent, hang, words):
    server = serve(lambda request: request.send(sent, then_hang=hang))
    transport, timeout = open_transport(server.entry, USER), 0.2 if hang else 30
    with refusal(words, Unreachable):
        transport.get("/", timeout=timeout)
    with refusal(words, Unreachable):
        list(transport.stream("/", timeout=timeout).chunks())
    assert server.connections == 2


def test_trouble_drops_the_idle_connections_too(serve):
    server = serve(lambda r: r.send(CHUNKED) if r.path == "/cut" else r.answer())
    transport = open_transport(server.entry, USER)
    doomed = transport.stream("/cut", timeout=30)
    transport.get("/", timeout=30)
    with refusal("closed", Unreachable):
        list(doomed.chunks())
    transport.get("/", timeout=30)
    assert server.connections == 3


@pytest.mark.parametrize("sent", [CHUNKED, UNCHUNKED], ids=["chunked", "unchunked"])
@pytest.mark.parametrize("proxied", [False, True])
def test_a_stream_delivers_at_once_and_closes_from_another_thread(serve, stack, sent, proxied):
    server = serve(lambda request: request.send(sent, then_hang=True))
    proxy = stack.enter_context(Proxy(server.url, tls=server.tls))
    entry = server.entry | ({"proxy-url": proxy.url} if proxied else {})
    stream = open_transport(entry, USER).stream("/", timeout=20)
    chunks = stream.chunks()
    assert next(chunks) == b"hi"
    with ThreadPoolExecutor(1) as pool:
        rest = pool.submit(list, chunks)
        time.sleep(0.05)
        stream.close()
        assert rest.result(10) == []


def test_a_refused_loopback_server_points_to_the_runner_action(stack):
    deaf = stack.enter_context(socket.socket())
    deaf.bind(("127.0.0.1", 0))
    entry = {"server": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
    with refusal("refused", Unreachable) as caught:
        open_transport(entry, {}).get("/", timeout=30)
    assert "runner" not in str(caught.value)
    with refusal("OWNER/ciwait/runner@v1", Unreachable):
        open_transport(entry, {}, {"CIWAIT_ACTION": "container"}).get("/", timeout=30)


@pytest.mark.parametrize(("host", "advised"), [("0.0.0.0", True), ("api.cluster.invalid", False)])
def test_k3ds_address_counts_as_loopback(host, advised):
    cluster = Entry("k3d", {"server": f"https://{host}:6550"})
    endpoint = endpoint_of(cluster, Entry(""), {"CIWAIT_ACTION": "container"}, Mask())
    assert ("runner@" in str(explain_failure(ConnectionRefusedError(), endpoint, 1))) == advised


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_wrong_proxy_password_is_named_and_not_shown(serve, stack, scheme):
    server = serve(lambda request: request.answer())
    proxy = stack.enter_context(Proxy(server.url, ("ci", "right")))
    entry = server.entry | {"proxy-url": f"{scheme}://ci:{SECRET}@{proxy.address}"}
    with refusal(f"through proxy {scheme}://{proxy.address}: the proxy refused access"):
        open_transport(entry, USER).get("/", timeout=30)


def test_a_server_without_tls_is_named(stack):
    server = stack.enter_context(Server(PlainGreeting))
    entry = {"server": f"https://{server.address}", "insecure-skip-tls-verify": True}
    with refusal("is it a plain http port?", Unreachable):
        open_transport(entry, USER).get("/", timeout=30)


class PlainGreeting(socketserver.BaseRequestHandler):
    def handle(self):
        self.request.recv(1 << 16)
        self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")


def test_an_authority_without_key_identifiers_is_trusted_and_no_other(stack, authority, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    pem, issuer = serialization.Encoding.PEM, x509.Name.from_rfc4514_string("CN=old")

    def sign(path, subject, extension):
        period = now - timedelta(days=1), now + timedelta(days=1)
        draft = x509.CertificateBuilder(issuer, subject, key.public_key(), 1, *period)
        certificate = draft.add_extension(extension, critical=False).sign(key, hashes.SHA256())
        path.write_bytes(certificate.public_bytes(pem))

    pair = KeyPair(tmp_path / "server.crt", tmp_path / "server.key")
    sign(tmp_path / "ca", issuer, x509.BasicConstraints(True, None))
    names = x509.SubjectAlternativeName([x509.DNSName("api")])
    sign(pair.certificate, x509.Name.from_rfc4514_string("CN=api"), names)
    form = serialization.PrivateFormat.PKCS8
    pair.key.write_bytes(key.private_bytes(pem, form, serialization.NoEncryption()))
    server = stack.enter_context(Scripted(lambda r: r.answer(200, b"ok"), pair.server_context()))

    def get(ca):
        entry = {"server": server.url, "certificate-authority-data": data(ca)}
        return open_transport(entry, USER, tls_server_name="api").get("/", timeout=30)

    assert get(tmp_path / "ca").body == b"ok"
    with refusal("is not trusted"):
        get(authority.certificate)


def test_an_encrypted_key_is_refused_without_a_prompt(authority, serve, tmp_path):
    pair = authority.issue(tmp_path / "locked", "locked")
    lock = serialization.BestAvailableEncryption(b"password")
    key = serialization.load_pem_private_key(pair.key.read_bytes(), None)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    pair.key.write_bytes(key.private_bytes(*form, lock))
    user = {"client-certificate": str(pair.certificate), "client-key": str(pair.key)}
    with refusal("encrypted"):
        open_transport(serve(None).entry, user)


def test_a_stream_that_ends_with_its_connection_may_be_silent_for_long(serve):
    def script(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
        time.sleep(1.5)
        request.send(b"late")

    stream = open_transport(serve(script).entry, USER).stream("/", timeout=1, silence=20)
    assert list(stream.chunks()) == [b"late"]
