"""Finding and reading the configuration. Nothing here sends a request."""

import base64
import os

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ciwait.kube.auth.login import connect
from ciwait.kube.http.proxy import choose_proxy, parse_address
from ciwait.model.errors import CredentialsError
from ciwait.model.plan import Connection
from tests.kube.kubeconfigs import (
    MARKER,
    NOWHERE,
    SECRET,
    V1,
    data,
    document,
    open_transport,
    refusal,
    save,
)

CLUSTER = {"server": NOWHERE, "insecure-skip-tls-verify": True}
TEXT = yaml.safe_dump(document(CLUSTER, {"token": SECRET}))


def from_text(text, context=None, environ=None):
    return connect(Connection(kubeconfig_text=text), context, environ or {})


@pytest.mark.parametrize("name", ["on", "123", "1.10", "010", "2024-01-01", "1:30"])
def test_unquoted_names_stay_as_written(name):
    text = yaml.safe_dump(document(CLUSTER, {}, "NAME", namespace="NAME")).replace("NAME", name)
    transport = from_text(text, name)
    assert (transport.context, transport.namespace) == (name, name)


def test_no_current_context_lists_the_choices():
    text = TEXT.replace("current-context: test", "")
    with refusal("--context or KUBE_CONTEXT; contexts: test"):
        from_text(text)
    assert from_text(text, "test").namespace == "default"
    with refusal('no context "prod" in the kubeconfig input; contexts: test'):
        from_text(text, "prod")


def test_with_nothing_configured_no_server_is_guessed(tmp_path):
    home = {"HOME": str(tmp_path)}
    with refusal("config (not found), and no pod service account") as caught:
        connect(Connection(), None, home)
    assert "runner" not in str(caught.value).replace(str(tmp_path), "")


def test_a_file_that_the_container_action_cannot_see_points_to_the_runner_action(tmp_path):
    environ, absent = {"HOME": str(tmp_path), "CIWAIT_ACTION": "container"}, str(tmp_path / "no")
    minikube = yaml.safe_dump(document({"server": NOWHERE, "certificate-authority": absent}, {}))
    for flags, context in (
        (Connection(), None),
        (Connection(), "kind-kind"),
        (Connection(kubeconfig=absent), None),
        (Connection(kubeconfig_text=minikube), None),
    ):
        with refusal("certificates inline, or use OWNER/ciwait/runner@v1"):
            connect(flags, context, environ)
    with refusal('no context "typo"') as caught:
        from_text(TEXT, "typo", environ)
    assert "runner" not in str(caught.value)


def test_a_mistyped_kubeconfig_never_falls_back_to_home(tmp_path):
    save(tmp_path / ".kube" / "config", TEXT)
    home, typo = {"HOME": str(tmp_path)}, str(tmp_path / "typo")
    with refusal("typo (not found)"):
        connect(Connection(), None, home | {"KUBECONFIG": typo})
    with refusal("typo: No such file"):
        connect(Connection(kubeconfig=typo), None, home)


@pytest.mark.parametrize("content", [TEXT, base64.b64encode(TEXT.encode()).decode()], ids=len)
def test_content_in_place_of_a_path_is_not_repeated(content):
    for flags, environ in (
        (Connection(kubeconfig=content), {}),
        (Connection(), {"KUBECONFIG": content}),
    ):
        with refusal("content") as caught:
            connect(flags, None, environ)
        assert content[-40:] not in str(caught.value)


@pytest.mark.skipif(not os.access("/dev/fd", os.F_OK), reason="needs /dev/fd")
def test_a_kubeconfig_in_a_pipe_serves_several_contexts():
    reader, writer = os.pipe()
    os.write(writer, TEXT.encode())
    os.close(writer)
    flags = Connection(kubeconfig=f"/dev/fd/{reader}")
    assert [connect(flags, None, {}).server for _ in range(2)] == [NOWHERE] * 2
    os.close(reader)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"users:\n- user:\n    token: '{SECRET}\n  x: y", "not valid YAML at line 4"),
        (f"users:\n- user: {{token: *{MARKER}}}", "not valid YAML at line 2"),
        (f"users: !{MARKER} x", "not valid YAML at line 1"),
        ("- " * 200_000, "not valid YAML"),
        (SECRET, "is not a kubeconfig"),
        (f"kind: Secret\ndata: {SECRET}", "is not a kubeconfig"),
        (base64.b64encode(TEXT.encode()).decode(), "decode it first"),
        (f"users: {{token: {SECRET}}}", "users must be a list"),
        (f"users: [{SECRET}]", "each item of users must be a mapping"),
        (f"users: [{{name: a, user: {SECRET}}}]", "user must be a mapping"),
        ("users: [{name: a}, {name: a}]", 'two users are named "a"'),
        (TEXT.replace("user: test", "user: gone"), 'no user "gone"'),
        (TEXT.replace("cluster: test", "cluster: gone"), 'no cluster "gone"'),
        (TEXT.replace("cluster: test", "cluster:"), "it names no cluster"),
    ],
    ids=lambda value: value[:24],
)
def test_a_malformed_file_is_explained_without_quoting_it(text, words):
    with refusal(words):
        from_text(text)


@pytest.mark.parametrize(
    ("cluster", "user", "words"),
    [
        ({}, {"token": f"{SECRET}\n{SECRET}"}, "line break"),
        ({}, {"token": {"value": SECRET}}, "token must be text"),
        ({}, {"tokenFile": SECRET}, "cannot read tokenFile"),
        ({}, {"client-certificate-data": "YQ==", "client-key": SECRET}, "cannot read client-key"),
        ({}, {"client-certificate-data": "YQ==", "client-key-data": SECRET}, "not base64"),
        ({}, {"client-certificate-data": "YQ==", "client-key-data": "YQ=="}, "not usable PEM"),
        ({}, {"client-certificate-data": "YQ=="}, "must both be given"),
        ({}, {"as": "a\r\nb"}, "control character"),
        ({}, {"exec": {"apiVersion": V1}}, "needs a command"),
        ({}, {"exec": {"command": "x", "apiVersion": f"{V1}alpha1"}}, "needs an apiVersion"),
        ({}, {"exec": {"command": "x", "apiVersion": V1, "interactiveMode": "Always"}}, "terminal"),
        ({"tls-server-name": ".a"}, {}, "not a host name"),
        ({"server": ""}, {}, "no server"),
        ({"server": f"https://u:{SECRET}/x@host"}, {}, "not an http or https URL"),
        ({"proxy-url": f"ftp://u:{SECRET}@host"}, {}, "proxy-url is not"),
        ({"insecure-skip-tls-verify": "perhaps"}, {}, "true or false"),
        ({"insecure-skip-tls-verify": False, "certificate-authority-data": "YQ=="}, {}, "no PEM"),
    ],
)
def test_a_malformed_entry_is_explained_without_quoting_it(cluster, user, words):
    with refusal(words):
        open_transport(CLUSTER | cluster, user)


def test_a_key_must_match_its_certificate(authority, tmp_path):
    one, other = (authority.issue(tmp_path / name, name) for name in ("one", "other"))
    user = {"client-certificate-data": data(one.certificate), "client-key-data": data(other.key)}
    with refusal("does not belong"):
        open_transport(CLUSTER, user)


def test_the_server_is_shown_without_its_password():
    transport = open_transport(CLUSTER | {"server": f"https://u:{SECRET}@[::1]:6443/a/?b"}, {})
    assert transport.server == "https://[::1]:6443/a"


KEYS = st.sampled_from(
    [
        "token",
        "tokenFile",
        "username",
        "password",
        "as",
        "as-uid",
        "as-groups",
        "as-user-extra",
        "exec",
        "auth-provider",
        "name",
        "config",
        "args",
        "env",
        "value",
        "client-certificate-data",
        "client-key-data",
        "proxy-url",
        "tls-server-name",
        "server",
        "certificate-authority-data",
        "extensions",
        "provideClusterInfo",
    ]
)
VALUES = st.recursive(
    st.sampled_from([None, True, 7, "", "oidc", SECRET, "\0", "\ud800", "é:[", "YQ=="]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)
ENTRIES = st.dictionaries(KEYS, VALUES, max_size=2)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(ENTRIES, ENTRIES)
def test_entries_of_any_shape_connect_or_are_refused(cluster, user):
    if isinstance(user.get("exec"), dict):
        user["exec"] |= {"command": "unused", "apiVersion": V1}
    try:
        open_transport(CLUSTER | cluster | {"server": NOWHERE}, user).close()
        message = ""
    except CredentialsError as error:
        message = str(error)
    assert MARKER not in message


@pytest.mark.parametrize(
    ("server", "no_proxy", "proxied"),
    [
        ("api.example.com", "", True),
        ("localhost:6443", "", False),
        ("127.0.0.2", "", False),
        ("[::1]", "", False),
        ("api.example.com", "*", False),
        ("API.example.com", "other, Example.com ", False),
        ("notexample.com", "example.com", True),
        ("example.com", ".example.com", True),
        ("api.example.com", "*.example.com", False),
        ("api.example.com", "example.com:443", False),
        ("api.example.com:6443", "example.com:443", True),
        ("10.1.2.3", "10.0.0.0/8", False),
        ("11.1.2.3", "10.0.0.0/8,2.3,a/b,:443", True),
        ("[fd00::1]:6443", "fd00:0::1", False),
        ("[fd00::1]:6443", "[fd00::1]:443", True),
    ],
)
def test_no_proxy_follows_gos_rules(server, no_proxy, proxied):
    environ = {"https_proxy": "proxy.invalid:3128", "no_proxy": no_proxy}
    assert bool(choose_proxy(parse_address(server, "https"), "", environ)) == proxied


def test_only_the_variable_for_the_servers_scheme_counts():
    server = parse_address(NOWHERE, "https")
    assert choose_proxy(server, "", {"HTTP_PROXY": "a", "ALL_PROXY": "b"}) is None
    assert choose_proxy(server, "", {"HTTPS_PROXY": "a", "https_proxy": "b"}).host == "a"
