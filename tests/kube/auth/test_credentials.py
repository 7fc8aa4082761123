"""Credentials over time: rotation, expiry, and plugins that misbehave."""

import os
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from ciwait.kube.auth import exec_plugin, profile, stored
from ciwait.kube.auth.login import connect
from ciwait.kube.http import credentials, tls
from ciwait.model.errors import ApiError, CredentialsError, Unreachable
from ciwait.model.plan import Connection
from tests.kube.kubeconfigs import (
    MARKER,
    SECRET,
    V1,
    credential,
    data,
    document,
    open_transport,
    plugin,
    refusal,
    save,
)
from tests.support.api import eventually

PATH = {"PATH": os.defpath}
COUNTED = 'echo >> "$1/runs"; cat "$1/answer"'


@pytest.fixture
def clock(monkeypatch):
    fake = SimpleNamespace(now=time.time(), time=lambda: fake.now)
    for module in (credentials, stored):
        monkeypatch.setattr(module, "time", fake)
    return fake


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(exec_plugin, "_FIRST_PAUSES", [0 for _ in exec_plugin._FIRST_PAUSES])


@pytest.fixture
def server(serve):
    return serve(lambda request: request.answer())


def runs(folder):
    return (folder / "runs").read_text().count("\n")


def stamp(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


def test_a_token_file_is_read_again_when_refused_and_every_minute(
    real, tokens, whoami, clock, tmp_path
):
    path = tmp_path / "token"
    transport = open_transport(real, {"tokenFile": save(path, SECRET)})
    with refusal('Unauthorized, using the credentials of user "test"', ApiError):
        transport.get("/api", timeout=30)
    save(path, tokens["ann"])
    assert whoami(transport) == "ann"
    save(path, "")  # caught halfway through a rewrite
    clock.now += 61
    assert whoami(transport) == "ann"
    save(path, tokens["bob"])
    clock.now += 2
    assert whoami(transport) == "bob"


def test_a_pod_uses_its_service_account(cluster, real, tokens, whoami, monkeypatch, tmp_path):
    monkeypatch.setattr(profile, "SERVICE_ACCOUNT", tmp_path)
    shutil.copy(cluster.ca_file, tmp_path / "ca.crt")
    save(tmp_path / "namespace", "shop\n")
    save(tmp_path / "token", SECRET)
    address = urlsplit(cluster.server)
    pod = {
        "KUBERNETES_SERVICE_HOST": address.hostname,
        "KUBERNETES_SERVICE_PORT": str(address.port),
    }
    transport = connect(Connection(), None, pod)
    save(tmp_path / "token", tokens["ann"])
    assert (whoami(transport), transport.namespace) == ("ann", "shop")
    assert whoami(connect(Connection(token=tokens["bob"]), None, pod)) == "bob"

    config = document(real, {"token": tokens["bob"]})
    transport = connect(Connection(kubeconfig=save(tmp_path / "config", config)), None, pod)
    assert (whoami(transport), transport.namespace) == ("bob", "shop")
    del config["current-context"]
    with refusal("no current-context"):
        connect(Connection(kubeconfig=save(tmp_path / "config", config)), None, pod)


def test_a_plugin_runs_once_for_many_threads_and_again_at_expiry(server, clock, tmp_path):
    save(tmp_path / "answer", credential(token="first", expirationTimestamp=stamp(clock.now + 60)))
    transport = open_transport(server.entry, plugin(COUNTED, tmp_path), PATH)
    assert not (tmp_path / "runs").exists()
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda _: transport.get("/", timeout=30), range(20)))
    assert runs(tmp_path) == 1
    clock.now += 61
    # Expired on arrival, as on a runner whose clock is ahead.
    save(tmp_path / "answer", credential(token="second", expirationTimestamp=stamp(1000)))
    for _ in range(3):
        transport.get("/", timeout=30)
    assert runs(tmp_path) == 2
    assert server.requests[-1][1]["Authorization"] == "Bearer second"


def test_a_401_reruns_the_plugin_once_for_all_threads(serve, tmp_path):
    valid = ["Bearer first"]
    server = serve(lambda r: r.answer(200 if r.headers["Authorization"] in valid else 401))
    save(tmp_path / "answer", credential(token="first"))
    transport = open_transport(server.entry, plugin(COUNTED, tmp_path), PATH)
    transport.get("/", timeout=30)
    valid[:] = ["Bearer second"]
    save(tmp_path / "answer", credential(token="second"))
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda _: transport.get("/", timeout=30), range(10)))
    assert runs(tmp_path) == 2
    save(tmp_path / "answer", credential(token=SECRET))
    valid.clear()
    server.requests.clear()
    with refusal("using the credentials from the exec plugin /bin/sh", ApiError):
        transport.get("/", timeout=30)
    assert len(server.requests) == 2


def test_a_plugins_new_certificate_gets_new_connections(cluster, real, whoami, clock, tmp_path):
    transport = open_transport(real, plugin(COUNTED, tmp_path), PATH)
    for name in ("carol", "dave"):
        pair = cluster.authority.issue(tmp_path / name, name)
        answer = credential(
            clientCertificateData=pair.certificate.read_text(),
            clientKeyData=pair.key.read_text(),
            expirationTimestamp=stamp(clock.now + 60),
        )
        save(tmp_path / "answer", answer)
        assert whoami(transport) == name
        clock.now += 61


@pytest.mark.parametrize(
    ("script", "answer", "words"),
    [
        ("echo SSO session expired >&2; exit 3", "", "exit code 3:\nSSO session expired"),
        ("kill -9 $$", "", "ended by signal 9"),
        ("true", "", "did not print an ExecCredential"),
        ('echo "$1"; echo "got $1" >&2', SECRET, "ExecCredential:\ngot [redacted]"),
        ('echo "$1"; echo "$1" >&2; exit 1', credential(token=SECRET), "exit code 1"),
        ('echo "$1"', credential(f"{V1}beta1", token=SECRET), f"did not answer in {V1}"),
        ('echo "$1"', credential(), "neither a token nor"),
        ('echo "$1"', credential(clientKeyData=SECRET), "neither a token nor"),
        ('printf %s "$1"', credential(token=f"{SECRET}\nmore"), "line break"),
        ("head -c 3000000 /dev/zero >&2; printf '\\n\\377end' >&2; exit 1", "", "\ufffdend"),
    ],
    ids=range(10),
)
def test_a_broken_plugin_is_explained_and_nothing_is_sent(server, script, answer, words):
    transport = open_transport(server.entry, plugin(script, answer), PATH)
    with refusal(words):
        transport.get("/", timeout=30)
    assert server.connections == 0


@pytest.mark.parametrize(("script", "tries"), [("exit 1", 3), ("echo nonsense", 1)])
def test_a_first_call_is_repeated_only_for_its_exit_code(server, tmp_path, script, tries):
    user = plugin(f'echo >> "$1/runs"; {script}', tmp_path)
    with refusal("exec plugin") as caught:
        open_transport(server.entry, user, PATH).get("/", timeout=30)
    assert not isinstance(caught.value, Unreachable)
    assert runs(tmp_path) == tries


def test_a_plugin_may_fail_twice_at_first(server, tmp_path):
    script = 'echo >> "$1/runs"; [ $(wc -l < "$1/runs") = 3 ] && echo "$2"'
    user = plugin(script, tmp_path, credential(token="third"))
    open_transport(server.entry, user, PATH).get("/", timeout=30)
    assert server.requests[0][1]["Authorization"] == "Bearer third"


def test_a_failed_renewal_is_lost_contact_and_is_paced(server, clock, monkeypatch, tmp_path):
    monkeypatch.setattr(exec_plugin, "time", SimpleNamespace(monotonic=clock.time))
    save(tmp_path / "answer", credential(token="first", expirationTimestamp=stamp(clock.now + 60)))
    transport = open_transport(server.entry, plugin(COUNTED, tmp_path), PATH)
    transport.get("/", timeout=30)
    (tmp_path / "answer").unlink()
    for seconds, total in ((61, 2), (1, 2), (3, 3)):
        clock.now += seconds
        with refusal("failed with exit code 1:\ncat: ") as caught:
            transport.get("/", timeout=30)
        assert isinstance(caught.value, Unreachable)
        assert runs(tmp_path) == total
    save(tmp_path / "answer", credential(token="second"))
    clock.now += 4
    transport.get("/", timeout=30)
    assert server.requests[-1][1]["Authorization"] == "Bearer second"


def test_a_plugins_stderr_keeps_its_meaning_and_loses_its_secrets(server, tmp_path):
    lines = [
        "error: token expired for profile production, bearer authentication failed",
        f"Authorization: Bearer {MARKER}.a.b",
        f'{{"refresh_token": "{MARKER}c"}} https://idp/?client_secret={MARKER}d&x=1',
        f"via https://user:{MARKER}e@proxy, eyJhbGciOiJS.{MARKER}ffff.sig token: {MARKER}gggggg",
        f"-----BEGIN EC PRIVATE KEY-----\n{MARKER}h\n-----END EC PRIVATE KEY-----",
    ]
    log = save(tmp_path / "log", "\n".join(lines))
    own = {"AWS_PROFILE": "production", "LOGIN": f"{MARKER}-own", "LOG_FILE": log}
    user = plugin(
        'cat "$LOG_FILE" >&2; echo " $LOGIN $CI_JOB_TOKEN $2 ${3#*=}" >&2; exit 1',
        *("--password", f"{MARKER}1", f"--client-secret={MARKER}2"),
        env=[{"name": name, "value": value} for name, value in own.items()],
    )
    transport = open_transport(server.entry, user, PATH | {"CI_JOB_TOKEN": f"{MARKER}-job"})
    with refusal(lines[0]):
        transport.get("/", timeout=30)


def test_a_missing_plugin_shows_its_install_hint_and_the_runner_action(server):
    user = plugin("", command="no-such-plugin", installHint="Install it with brew.")
    with refusal("no-such-plugin was not found\nInstall it with brew."):
        open_transport(server.entry, user).get("/", timeout=30)
    with refusal("OWNER/ciwait/runner@v1"):
        open_transport(server.entry, user, {"CIWAIT_ACTION": "container"}).get("/", timeout=30)


def test_a_stuck_plugin_is_killed_once_for_all_who_wait(server, stuck, tmp_path):
    transport = open_transport(server.entry, stuck.user, PATH | {"CIWAIT_PLUGIN_TIMEOUT": "1s"})
    with ThreadPoolExecutor(5) as pool:
        for call in [pool.submit(transport.get, "/", timeout=30) for _ in range(5)]:
            with refusal("timed out after 1s (CIWAIT_PLUGIN_TIMEOUT sets the limit):\nsign in"):
                call.result()
    assert runs(tmp_path) == 1
    eventually(lambda: not stuck.running(), timeout=10)


def test_closing_ends_a_running_plugin_and_starts_no_other(server, stuck, tmp_path):
    transport = open_transport(server.entry, stuck.user, PATH)
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(transport.get, "/", timeout=30)
        eventually(stuck.running)
        eventually(lambda: transport.holdup().endswith("/bin/sh has not finished:\nsign in"))
        transport.close()
        assert isinstance(call.exception(10), CredentialsError)
    eventually(lambda: not stuck.running(), timeout=10)
    with refusal("was not run"):
        transport.get("/", timeout=30)


def test_a_plugin_may_leave_a_helper_running(server, tmp_path):
    user = plugin('cat "$2" & echo "$1"', credential(token="quick"), tmp_path / "pipe")
    os.mkfifo(tmp_path / "pipe")
    open_transport(server.entry, user, PATH).get("/", timeout=30)
    (tmp_path / "pipe").write_text("")  # lets the helper, which holds the plugin's stdout, end
    assert server.requests[0][1]["Authorization"] == "Bearer quick"


def oidc(issuer, **settings):
    config = {"idp-issuer-url": issuer.url, "client-id": "ci", "client-secret": f"{MARKER}-client"}
    config["idp-certificate-authority-data"] = issuer.entry["certificate-authority-data"]
    return {"auth-provider": {"name": "oidc", "config": config | settings}}


def test_oidc_keeps_the_newest_refresh_token(serve):
    def issue(request):
        form = parse_qs(request.body)
        if not form:
            return request.answer(200, {"token_endpoint": f"{issuer.url}/token"})
        if "client_secret" not in form:
            return request.answer(401, {"error": "invalid_client"})
        given = form["refresh_token"][0]
        return request.answer(200, {"id_token": f"for-{given}", "refresh_token": f"{given}+"})

    issuer = serve(issue)
    server = serve(
        lambda r: r.answer(200 if r.headers["Authorization"] == "Bearer for-a+" else 401)
    )
    open_transport(server.entry, oidc(issuer, **{"refresh-token": "a"})).get("/", timeout=30)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("status", "settings", "words", "kind"),
    [
        (400, {}, "did not renew the token (400, invalid_grant [redacted])", CredentialsError),
        (503, {}, "answered 503", Unreachable),
        (200, {"idp-certificate-authority-data": ""}, "is not trusted", CredentialsError),
    ],
)
def test_a_failed_oidc_renewal_sends_nothing(serve, server, status, settings, words, kind):
    def issue(request):
        if request.command == "GET":
            return request.answer(200, {"token_endpoint": f"{issuer.url}/token"})
        return request.answer(status, {"error": f"invalid_grant {SECRET}"})

    issuer = serve(issue)
    transport = open_transport(server.entry, oidc(issuer, **{"refresh-token": SECRET} | settings))
    with refusal(words, kind):
        transport.get("/", timeout=30)
    assert server.connections == 0


@pytest.mark.parametrize("in_memory", [True, False])
def test_a_key_is_never_left_on_disk(cluster, real, whoami, monkeypatch, tmp_path, in_memory):
    pair, temporary = cluster.authority.issue(tmp_path / "carol", "carol"), tmp_path / "temporary"
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    if not in_memory or not hasattr(os, "memfd_create"):  # else there is nowhere to write at all
        monkeypatch.setattr(tls, "_memory_file", lambda: None)
        temporary.mkdir()
    user = {"client-certificate-data": data(pair.certificate), "client-key-data": data(pair.key)}
    transport = open_transport(real, user)
    assert list(temporary.rglob("*")) == []
    assert whoami(transport) == "carol"
