"""Connects to the clusters of a run: those that the user names, and those that a call reached."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from ciwait.kube.api import ClusterApi, RealApi
from ciwait.kube.auth.kubeconfig import load_kubeconfig
from ciwait.kube.auth.login import advice_on_missing_files, connect
from ciwait.kube.auth.profile import choose_profile
from ciwait.kube.clocks import Stopwatch
from ciwait.kube.http.proxy import parse_address
from ciwait.model.errors import ClusterError, CredentialsError
from ciwait.model.plan import NO_CLUSTER, Connection
from ciwait.probes.reads import UrlReads
from ciwait.release.calls import Call
from ciwait.release.recorder import flag_value, flag_values

# A shell changes these by itself.
_NO_PART_OF_A_LOGIN = ("PATH", "PWD", "OLDPWD", "SHLVL", "_", "LC_CTYPE")
# Each setting's flag for kubectl, and its flag and variable for Helm.
_SETTINGS = {
    "server": ("--server -s", "--kube-apiserver", "HELM_KUBEAPISERVER"),
    "token": ("--token", "--kube-token", "HELM_KUBETOKEN"),
    "as_user": ("--as", "--kube-as-user", "HELM_KUBEASUSER"),
    "certificate_authority": ("--certificate-authority", "--kube-ca-file", "HELM_KUBECAFILE"),
    "tls_server_name": ("--tls-server-name", "--kube-tls-server-name", "HELM_KUBETLS_SERVER_NAME"),
    "context": ("--context", "--kube-context", "HELM_KUBECONTEXT"),
    "client_certificate": ("--client-certificate", "", ""),
    "client_key": ("--client-key", "", ""),
    "cluster": ("--cluster", "", ""),
    "user": ("--user", "", ""),
    "as_uid": ("--as-uid", "", ""),
}
_FILES = ("certificate_authority", "client_certificate", "client_key")


class Connections:
    """Equal settings share one connection. Both methods raise `ClusterError`."""

    def __init__(self, own: Connection, environ: Mapping[str, str], stopwatch: Stopwatch) -> None:
        self._own, self._environ, self._stopwatch = own, environ, stopwatch
        self._apis: dict[str, ClusterApi] = {}

    def named(self, context: str | None) -> ClusterApi:
        if context == NO_CLUSTER:
            return self._apis.setdefault("", UrlReads(self._environ, self._stopwatch))
        return self._connect(self._own, context, self._environ)

    def of_call(self, call: Call, server: str, named_context: str | None) -> ClusterApi:
        """As the call connected, unless the user gave ciwait a login of its own for that server."""
        own = (self._own, named_context, self._environ)
        theirs = (*_settings_of(call), call.environ)
        ways = [own, theirs] if self._own != Connection() else [theirs, own]
        problem = "no kubeconfig has that server"
        for connection, context, environ in _with_other_contexts(ways):
            try:
                cluster = choose_profile(connection, context, environ).cluster
                if _is_same_server(cluster.text("server"), server):
                    return self._connect(connection, context, environ)
            except ClusterError as error:
                problem = str(error) if (connection, context, environ) == theirs else problem
        raise CredentialsError(f"cannot connect where {call.title} did: {problem}")

    def _connect(
        self, connection: Connection, context: str | None, environ: Mapping[str, str]
    ) -> ClusterApi:
        with advice_on_missing_files(environ):
            profile = choose_profile(connection, context, environ)
        seen = environ if profile.user.has("exec") else {}
        variables = {name: value for name, value in seen.items() if name not in _NO_PART_OF_A_LOGIN}
        parts = (profile.context, profile.namespace, profile.cluster.values, profile.user.values)
        key = json.dumps([*parts, variables], sort_keys=True, default=str)
        if key not in self._apis:
            transport = connect(connection, context, environ)
            self._apis[key] = RealApi(transport, self._stopwatch, profile.names_a_namespace)
        return self._apis[key]


_Way = tuple[Connection, str | None, Mapping[str, str]]


def _with_other_contexts(ways: list[_Way]) -> Iterator[_Way]:
    """A wrapper script may add `--context` behind our back."""
    yield from ways
    for connection, _, environ in ways:
        try:
            contexts = load_kubeconfig(connection, environ).sections["context"]
        except ClusterError:
            continue
        yield from ((connection, context, environ) for context in contexts)


def _is_same_server(configured: str, asked: str) -> bool:
    one, other = (parse_address(text, "https") for text in (configured, asked))
    return bool(one and other) and one.url == other.url  # type: ignore[union-attr]


def _settings_of(call: Call) -> tuple[Connection, str | None]:
    is_helm, arguments = call.tool == "helm", call.arguments
    values = {
        name: (flag and flag_value(arguments, flag)) or call.environ.get(variable)
        if is_helm
        else flag_value(arguments, *of_kubectl.split())
        for name, (of_kubectl, flag, variable) in _SETTINGS.items()
    }
    values |= {name: str(Path(call.folder, path)) for name in _FILES if (path := values[name])}
    context = values.pop("context") or None
    insecure = f"--{'kube-' * is_helm}insecure-skip-tls-verify"
    connection = Connection(
        kubeconfig_files=tuple((path, text) for path, text in call.kubeconfigs),
        as_groups=tuple(flag_values(arguments, "--kube-as-group" if is_helm else "--as-group")),
        insecure_skip_tls_verify=not {insecure, f"{insecure}=true"}.isdisjoint(arguments)
        or (is_helm and call.environ.get("HELM_KUBEINSECURE_SKIP_TLS_VERIFY") == "true"),
    )
    return replace(connection, **values), context  # type: ignore[arg-type]
