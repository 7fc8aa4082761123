"""URLs, asked of servers on loopback."""

import contextlib
import gzip
import itertools
import os
import subprocess

import pytest

from ciwait.model.questions import Get
from ciwait.probes import exchange
from ciwait.probes import url as runner
from ciwait.probes.url import UrlClient
from tests.kube.servers import Proxy, Scripted
from tests.support.runner import COMMAND, Runner

KEY = (("X-Key", "sesame"),)


@pytest.fixture
def app(stack):
    return lambda script: stack.enter_context(Scripted(script))


def ask(url, environ=None, **options):
    return UrlClient(environ or {}).ask(Get(url, **options), 0)


def redirect(to):
    return lambda r: (
        r.answer(200, b"there") if r.path == "/end/" else r.answer(302, b"", {"Location": to})
    )


def test_a_run_of_urls_needs_no_kubeconfig(app, tmp_path):
    server = app(lambda request: request.answer(200, {"version": "v2"}))
    with contextlib.closing(Runner(tmp_path, tmp_path / "absent")) as ciwait:
        run = ciwait(
            server.url, "--context=gone", "--token=sesame", "--http={jsonpath: '{.version}'}"
        )
    assert run.finish(0).report["waits"][0]["values"] == ["v2"]
    assert "sesame" not in str(server.requests[0][1])


def test_a_url_is_asked_only_after_the_deploy_command(app, tmp_path):
    deployed = tmp_path / "deployed"
    server = app(lambda request: request.answer(200 if deployed.exists() else 500))
    command = [*COMMAND, "run", server.url, "--timeout=30", "--", "touch", deployed]
    done = subprocess.run(command, env={"PATH": os.environ["PATH"]}, capture_output=True)
    assert (done.returncode, len(server.requests)) == (0, 1), done.stdout


def test_headers_follow_a_redirect_only_to_the_same_place(app):
    same = app(redirect("/end/"))
    assert ask(f"{same.url}/end", headers=KEY).body == "there"
    assert same.requests[-1][1]["X-Key"] == "sesame"
    assert ask(app(redirect(f"{same.url}/end/")).url + "/end", headers=KEY).body == "there"
    assert "X-Key" not in same.requests[-1][1]


def test_a_redirect_to_another_page_is_red_and_says_where_to(app, tmp_path):
    with contextlib.closing(Runner(tmp_path, tmp_path / "absent")) as ciwait:
        run = ciwait(app(redirect("/end/")).url + "/admin", "--timeout=0")
    assert "GET /admin answers 302 to /end/, want 2xx" in run.finish(3).log


def test_early_hints_are_skipped_and_the_bodys_charset_is_honoured(app):
    def script(request):
        request.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n")
        request.answer(200, b"caf\xe9", {"Content-Type": "text/html; charset=ISO-8859-1"})

    answer = ask(app(script).url, whole_body=True)
    assert (answer.status, answer.body) == (200, "café")


def test_a_redirect_to_another_host_or_without_end_is_handed_back(app):
    other = app(redirect("/end"))
    assert ask(app(redirect(other.url.replace("127.0.0.1", "localhost"))).url).status == 302
    assert not other.requests
    looping = app(redirect("/?again"))
    assert ask(looping.url).location == "/?again"
    assert len(looping.requests) == 1 + exchange.MOST_REDIRECTS
    assert ask(other.url, accepted=(302,)).status == 302


def test_a_body_is_bounded_however_it_is_packed(app):
    def endless(request):
        request.send(b"HTTP/1.1 200 OK\r\n\r\n")
        for chunk in itertools.repeat(b"x" * 65536):
            request.send(chunk)

    packed = gzip.compress(bytes(20 << 20), 1)
    for script in (endless, lambda r: r.answer(200, packed, {"Content-Encoding": "gzip"})):
        answer = ask(app(script).url, whole_body=True)
        assert (len(answer.body), answer.is_cut) == (exchange.MOST_BYTES, True)


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\n\r\n", b"HTTP/1.1 200 OK\r\nX: "])
def test_an_answer_that_drips_is_given_up(app, monkeypatch, start):
    def drip(request):
        request.send(start)
        while not request.server.stopped.wait(0.02):
            request.send(b"x")

    monkeypatch.setattr(runner, "PATIENCE", 0.3)
    assert ask(app(drip).url, whole_body=True).problem == "no answer for 0.3s"


def test_an_answer_that_is_cut_short_is_none(app):
    server = app(lambda r: r.send(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nv2"))
    assert "closed before the answer was complete" in ask(server.url, whole_body=True).problem


def test_a_certificate_is_checked_unless_insecure(serve, authority):
    server = serve(lambda request: request.answer(204))
    assert "certificate is not trusted" in ask(server.url).problem
    assert ask(server.url, insecure=True).status == 204
    assert ask(server.url, {"SSL_CERT_FILE": str(authority.certificate)}).status == 204


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_the_environments_proxy_is_used(serve, stack, scheme):
    proxy = stack.enter_context(Proxy(serve(lambda r: r.answer(204)).url, ("ann", "sesame")))
    environ = {"HTTPS_PROXY": f"{scheme}://ann:sesame@{proxy.address}"}
    assert ask("https://shop.invalid/", environ, insecure=True).status == 204
    assert proxy.targets == ["shop.invalid"]
