"""Each form of kubeconfig, given to ciwait and to kubectl, against the real API server."""

import json
import os
import shutil
from urllib.parse import quote

import pytest
import yaml

from ciwait.kube.auth.login import connect
from ciwait.model.errors import ApiError
from ciwait.model.plan import Connection
from tests.kube.kubeconfigs import (
    NOWHERE,
    SECRET,
    V1,
    credential,
    data,
    document,
    plugin,
    refusal,
    save,
)
from tests.kube.servers import Proxy, Scripted


@pytest.fixture
def files(tmp_path):
    """The environment for a list of kubeconfigs."""

    def write(*contents):
        paths = [save(tmp_path / str(n) / "config", content) for n, content in enumerate(contents)]
        return {"KUBECONFIG": os.pathsep.join(paths)}

    return write


@pytest.fixture
def carol(cluster, tmp_path):
    return cluster.authority.issue(tmp_path / "carol", "carol", groups=("ci",))


def test_the_first_file_sets_the_current_context_and_each_name(like_kubectl, files, real, tokens):
    first = document(real, {"token": tokens["ann"]}, "one")
    second = document(real, {"token": tokens["bob"]}, "two")
    second["users"].append({"name": "one", "user": {"token": tokens["bob"], "as": "root"}})
    environ = files("", "# nothing\n", first, second)
    environ["KUBECONFIG"] = os.pathsep.join(["missing", "", environ["KUBECONFIG"]])
    assert like_kubectl(environ) == "ann"
    assert like_kubectl(environ, "--context=two", context="two") == "bob"
    assert like_kubectl(environ, "--user=two", user="two") == "bob"


def test_paths_are_relative_to_the_file_that_names_them(
    like_kubectl, files, cluster, carol, tmp_path
):
    whole = document(
        {"server": cluster.server, "certificate-authority": "ca.pem"},
        {"client-certificate": "me.crt", "client-key": "../carol.key"},
    )
    environ = files({"clusters": whole.pop("clusters")}, {"users": whole.pop("users")}, whole)
    shutil.copy(cluster.ca_file, tmp_path / "0" / "ca.pem")
    shutil.copy(carol.certificate, tmp_path / "1" / "me.crt")
    assert like_kubectl(environ) == "carol"


def test_a_path_above_a_linked_folder_is_beside_the_link(like_kubectl, real, tokens, tmp_path):
    save(tmp_path / "token", tokens["ann"])
    save(tmp_path / "far" / "away" / "config", document(real, {"tokenFile": "../token"}))
    (tmp_path / "link").symlink_to(tmp_path / "far" / "away")
    assert like_kubectl({"KUBECONFIG": str(tmp_path / "link" / "config")}) == "ann"


def test_entries_without_names_serve_where_none_is_named(like_kubectl, files, real, tokens):
    assert like_kubectl(files(document(real, {"token": tokens["ann"]}, None))) == "ann"


def test_the_flag_comes_before_the_variable_and_that_before_home(
    like_kubectl, files, real, tokens, cluster, tmp_path
):
    save(tmp_path / ".kube" / "config", document(real, {"token": tokens["ann"]}))
    home = {"HOME": str(tmp_path)}
    both, admin = home | files(document(real, {"token": tokens["bob"]})), str(cluster.kubeconfig)
    assert like_kubectl(home) == "ann"
    assert like_kubectl(both) == "bob"
    assert like_kubectl(both, f"--kubeconfig={admin}", kubeconfig=admin) == "admin"


@pytest.mark.parametrize(
    "encode",
    [
        lambda config: yaml.safe_dump(config).replace("\n", "\r\n").encode("utf-8-sig"),
        lambda config: yaml.safe_dump(config).encode("utf-16"),
        lambda config: json.dumps(config, indent="\t").encode(),
        lambda config: ("---\n" + yaml.safe_dump(config) + "preferences:\n---\n").encode(),
        lambda config: yaml.safe_dump(config).replace(": Config", ":\tConfig\t# tabs").encode(),
    ],
    ids=["crlf-bom", "utf-16", "json", "separators", "tabs"],
)
def test_files_work_as_editors_save_them(like_kubectl, real, tokens, tmp_path, encode):
    path = tmp_path / "config"
    path.write_bytes(encode(document(real, {"token": tokens["ann"]}, "on")))
    assert like_kubectl({"KUBECONFIG": str(path)}) == "ann"


def test_an_inline_client_certificate_logs_in(like_kubectl, files, real, carol):
    user = {"client-certificate-data": data(carol.certificate), "client-key-data": data(carol.key)}
    assert like_kubectl(files(document(real, user))) == "carol"


def test_a_token_file_may_end_in_a_newline_and_beats_a_token(
    like_kubectl, whoami, files, real, tokens, cluster, tmp_path
):
    save(tmp_path / "0" / "token", tokens["ann"] + "\n")
    environ = files(document(real, {"tokenFile": "token", "token": tokens["bob"]}))
    assert like_kubectl(environ) == "ann"
    # Here kubectl ignores the flag.
    assert whoami(connect(Connection(token=cluster.token), None, environ)) == "admin"


def test_the_token_flag_replaces_a_token(like_kubectl, files, real, tokens):
    environ = files(document(real, {"token": tokens["ann"]}))
    assert like_kubectl(environ, f"--token={tokens['bob']}", token=tokens["bob"]) == "bob"


def test_flags_alone_are_enough(like_kubectl, files, cluster, carol):
    flags = {
        "server": cluster.server,
        "certificate_authority": str(cluster.ca_file),
        "client_certificate": str(carol.certificate),
        "client_key": str(carol.key),
    }
    spelled = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    assert like_kubectl(files(""), *spelled, **flags) == "carol"


def test_flags_replace_the_server_its_name_and_its_authority(
    like_kubectl, files, cluster, authority, tokens
):
    entry = {"server": NOWHERE, "certificate-authority-data": data(authority.certificate)}
    environ = files(document(entry | {"tls-server-name": "wrong"}, {"token": tokens["ann"]}))
    server, ca = cluster.server, str(cluster.ca_file)
    flags = (f"--server={server}", "--insecure-skip-tls-verify")
    assert like_kubectl(environ, *flags, server=server, insecure_skip_tls_verify=True) == "ann"
    flags = (f"--server={server}", f"--certificate-authority={ca}")
    assert like_kubectl(environ, *flags, server=server, certificate_authority=ca) == "ann"


def test_impersonation_gives_up_the_users_own_rights(files, real, cluster):
    environ, path = files(document(real, {"token": cluster.token, "as": "zoë"})), "/api/v1/nodes"
    with refusal('User "zoë" cannot list', ApiError) as caught:
        connect(Connection(), None, environ).get(path, timeout=30)
    assert (
        str(caught.value) in cluster.kubectl("get", "--raw", path, env=environ, check=False).stderr
    )
    flags = Connection(as_groups=("ops", "system:masters"))
    assert b"NodeList" in connect(flags, None, environ).get(path, timeout=30).body


@pytest.mark.parametrize("flagged", [False, True])
def test_impersonation_sends_the_same_groups_uid_and_extras(files, cluster, serve, flagged):
    server = serve(lambda request: request.answer(200, {}))
    user = {"token": SECRET, "as": "zoë", "as-uid": "7", "as-groups": ["a", "b, c"]}
    user["as-user-extra"] = {"example.com/réason": ["deploy", "gate"]}
    environ = files(document(server.entry, user))
    flags = Connection(as_user="eve", as_groups=("ops",), as_uid="9") if flagged else Connection()
    spelled = ("--as=eve", "--as-group=ops", "--as-uid=9") if flagged else ()
    connect(flags, None, environ).get("/", timeout=30)
    cluster.kubectl("get", "--raw", "/", *spelled, env=environ)
    ours, theirs = (
        sorted((name.lower(), value) for name, value in sent.items() if "Impersonate" in name)
        for _, sent in server.requests
    )
    assert ours == theirs
    assert len(ours) == (5 if flagged else 6)


@pytest.mark.parametrize("version", [V1, f"{V1}beta1"])
def test_a_plugin_beside_the_kubeconfig_is_told_the_same(
    like_kubectl, files, real, tokens, tmp_path, version
):
    script = tmp_path / "0" / "bin" / "log in"
    save(script, '#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$1"; echo "$ANSWER"\n')
    script.chmod(0o755)
    user = plugin(
        "",
        command="./bin/log in",
        args=[str(tmp_path / "told")],
        apiVersion=version,
        provideClusterInfo=True,
        env=[{"name": "ANSWER", "value": credential(version, token=tokens["ann"])}],
    )
    settings = {"audience": "ci", "port": 443, "strict": True}
    extension = {"name": "client.authentication.k8s.io/exec", "extension": settings}
    entry = real | {"extensions": [extension], "tls-server-name": "kubernetes"}
    assert like_kubectl(files(document(entry, user))) == "ann"
    ours, theirs = map(json.loads, (tmp_path / "told").read_text().strip().splitlines())
    assert ours == theirs


def test_a_plugin_may_give_a_certificate(like_kubectl, files, real, carol):
    answer = credential(
        clientCertificateData=carol.certificate.read_text(), clientKeyData=carol.key.read_text()
    )
    assert like_kubectl(files(document(real, plugin('printf %s "$1"', answer)))) == "carol"


def test_a_plugin_may_leave_out_the_kind(like_kubectl, files, real, tokens):
    answer = json.dumps({"apiVersion": V1, "status": {"token": tokens["ann"]}})
    assert like_kubectl(files(document(real, plugin('echo "$1"', answer)))) == "ann"


def test_stored_credentials_come_before_a_plugin(like_kubectl, files, real, tokens, carol):
    broken = plugin("exit 1")
    assert like_kubectl(files(document(real, broken | {"token": tokens["ann"]}))) == "ann"
    pair = {"client-certificate": str(carol.certificate), "client-key": str(carol.key)}
    assert like_kubectl(files(document(real, broken | pair))) == "carol"


@pytest.mark.parametrize("fresh", [True, False])
def test_an_oidc_token_is_used_or_renewed(like_kubectl, files, real, tokens, serve, fresh):
    def issue(request):
        if request.command == "GET":
            return request.answer(200, {"token_endpoint": f"{issuer.url}/token"})
        assert f"refresh_token={SECRET}" in request.body
        answer = {"id_token": tokens["bob"], "access_token": "unused"}
        return request.answer(200, answer, {"Content-Type": "application/json"})

    issuer = serve(issue)
    config = {
        "idp-issuer-url": issuer.url,
        "idp-certificate-authority-data": issuer.entry["certificate-authority-data"],
        "client-id": "ci",
        "refresh-token": SECRET,
        "id-token": tokens["ann"] if fresh else "e30.eyJleHAiOjEwMDB9.c2ln",
    }
    environ = files(document(real, {"auth-provider": {"name": "oidc", "config": config}}))
    assert like_kubectl(environ) == ("ann" if fresh else "bob")


@pytest.mark.parametrize("scheme", ["http", "https", "socks5"])
def test_proxy_url_logs_in_and_ignores_no_proxy(
    like_kubectl, files, real, tokens, cluster, stack, tmp_path, scheme
):
    pair = cluster.authority.issue(tmp_path / "proxy", "proxy")
    login, tls = ("c i", f"p@:/%{SECRET}"), pair.server_context() if scheme == "https" else None
    proxy = stack.enter_context(Proxy(cluster.server, login, tls))
    url = f"{scheme}://c%20i:{quote(login[1], safe='')}@{proxy.address}"
    environ = files(document(real | {"proxy-url": url}, {"token": tokens["ann"]}))
    assert like_kubectl(environ | {"NO_PROXY": "*"}) == "ann"
    assert proxy.targets == ["127.0.0.1"] * 2


@pytest.mark.parametrize("scheme", ["", "socks5://"])
def test_https_proxy_resolves_the_name_and_spares_loopback(
    like_kubectl, files, real, tokens, cluster, stack, scheme
):
    proxy, user = stack.enter_context(Proxy(cluster.server)), {"token": tokens["ann"]}
    environ = {"HTTPS_PROXY": scheme + proxy.address, "NO_PROXY": "other.invalid"}
    assert like_kubectl(environ | files(document(real, user))) == "ann"
    assert proxy.targets == []
    remote = real | {"server": NOWHERE, "tls-server-name": "kubernetes"}
    assert like_kubectl(environ | files(document(remote, user))) == "ann"
    assert proxy.targets == ["api.cluster.invalid"] * 2


def test_the_system_roots_serve_when_no_authority_is_given(
    like_kubectl, files, cluster, tokens, tmp_path
):
    environ = files(document({"server": cluster.server}, {"token": tokens["ann"]}))
    assert like_kubectl(environ | {"SSL_CERT_FILE": str(cluster.ca_file)}) == "ann"
    save(tmp_path / "roots" / "company.pem", cluster.ca_file.read_text())
    assert like_kubectl(environ | {"SSL_CERT_DIR": str(tmp_path / "roots")}) == "ann"


def test_the_servers_own_certificate_may_be_the_authority(
    like_kubectl, files, cluster, tokens, tmp_path
):
    cluster.require_throwaway("the server's certificate")
    bundle = save(
        tmp_path / "ca", "# Főtanúsítvány\n" + (cluster.folder / "server.crt").read_text()
    )
    entry = {"server": cluster.server, "certificate-authority": bundle}
    assert like_kubectl(files(document(entry, {"token": tokens["ann"]}))) == "ann"


def test_a_path_prefix_and_basic_auth_go_out_the_same(files, cluster, serve):
    server = serve(lambda request: request.answer(200, {}))
    entry = server.entry | {"server": f"{server.url}/k8s/clusters/c-1/"}
    environ = files(document(entry, {"username": "zoë", "password": "pä€ss:word"}))
    connect(Connection(), None, environ).get("/version", timeout=30)
    cluster.kubectl("version", env=environ, check=False)
    ours, theirs = ((path.split("?")[0], sent["Authorization"]) for path, sent in server.requests)
    assert ours == theirs
    assert ours[0] == "/k8s/clusters/c-1/version"


def test_plain_http_gets_no_credentials(files, cluster, stack):
    server = stack.enter_context(Scripted(lambda request: request.answer(200, {})))
    environ = files(document({"server": server.url}, {"token": SECRET}))
    connect(Connection(), None, environ).get("/version", timeout=30)
    cluster.kubectl("get", "--raw", "/version", env=environ)
    assert [sent["Authorization"] for _, sent in server.requests] == [None, None]


@pytest.mark.parametrize(
    ("entry", "user", "words"),
    [
        ({"tls-server-name": "wrong"}, {"token": SECRET}, "not valid for 'wrong'"),
        ({"certificate-authority-data": None}, {"token": SECRET}, "is not trusted"),
        ({"insecure-skip-tls-verify": True}, {"token": SECRET}, "contradicts"),
        ({}, {"token": SECRET, "as-groups": ["ops"]}, "with a user"),
        ({}, {"token": SECRET, "username": "u", "password": SECRET}, "both a token"),
        ({}, {"auth-provider": {"name": "gcp"}}, "gke-gcloud-auth-plugin"),
        ({}, {"exec": {"command": "no-such-plugin", "apiVersion": f"{V1}beta1"}}, "not found"),
    ],
    ids=["name", "authority", "insecure", "groups", "two-logins", "gcp", "plugin"],
)
def test_what_kubectl_refuses_is_refused(files, real, cluster, entry, user, words):
    environ = files(document(real | entry, user))
    with refusal(words):
        connect(Connection(), None, environ).get("/version", timeout=30)
    done = cluster.kubectl("get", "--raw", "/version", env=environ, check=False)
    assert done.returncode == 1
    assert "logged in" not in done.stderr
