"""Chooses the cluster, user and namespace: a context or the pod's own, then kubectl's flags."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kubernetes.client import Configuration
from kubernetes.config.config_exception import ConfigException
from kubernetes.config.incluster_config import InClusterConfigLoader

from ciwait.kube.auth.kubeconfig import Entry, Kubeconfig, load_kubeconfig
from ciwait.kube.http.endpoint import Endpoint
from ciwait.kube.http.proxy import Address, choose_proxy, is_host, parse_address
from ciwait.masking.mask import Mask
from ciwait.model.errors import CredentialsError
from ciwait.model.plan import Connection
from ciwait.model.shapes import Json
from ciwait.model.text import some

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
GITHUB_OIDC = "--github-oidc"  # a key of the user, which that flag sets to the audience
_MOST_LISTED = 20
_UNSET = Entry("the command line")


@dataclass(frozen=True, slots=True)
class Profile:
    context: str  # empty when no kubeconfig names one
    namespace: str
    cluster: Entry
    user: Entry
    names_a_namespace: bool


def choose_profile(flags: Connection, context: str | None, environ: Mapping[str, str]) -> Profile:
    config = load_kubeconfig(flags, environ)
    name = context or config.current_context
    # As in kubectl, an entry with no name serves where none is named.
    chosen = _find(config, "context", name) if name else config.sections["context"].get("")
    in_pod = _in_pod(environ)
    named = chosen or _UNSET
    cluster, user = (config.sections[kind].get("", _UNSET) for kind in ("cluster", "user"))
    if cluster_name := flags.cluster or named.text("cluster"):
        if flags.cluster or not flags.server or cluster_name in config.sections["cluster"]:
            cluster = _find(config, "cluster", cluster_name)
    elif not (flags.server or cluster.values):
        if not in_pod or (not chosen and config.sections["context"]):
            raise _no_cluster(config, chosen)
        cluster, user = _service_account(flags, environ)
    cluster = _cluster_with_flags(cluster, flags)
    if user_name := flags.user or named.text("user"):
        replaced = flags.token or flags.client_key or flags.github_oidc
        needless = replaced or cluster.text("server").startswith("http:")
        if flags.user or not needless or user_name in config.sections["user"]:
            user = _find(config, "user", user_name)
    # In a pod, kubectl prefers the pod's namespace to "default", whichever cluster it talks to.
    namespace = named.text("namespace") or (_pod_namespace(environ) if in_pod else "")
    user = _user_with_flags(user, flags)
    return Profile(name, namespace or "default", cluster, user, named.has("namespace"))


def _find(config: Kubeconfig, kind: str, name: str) -> Entry:
    if name not in config.sections[kind]:
        raise config.error(
            f'there is no {kind} "{name}" in {_sources(config)}; {_choices(config, kind)}'
        )
    return config.sections[kind][name]


def _sources(config: Kubeconfig) -> str:
    return ", ".join(config.sources) or "any kubeconfig"


def _choices(config: Kubeconfig, kind: str) -> str:
    names = sorted(config.sections[kind])
    return f"{kind}s: {some(names, _MOST_LISTED) or 'none'}"


def _no_cluster(config: Kubeconfig, context: Entry | None) -> CredentialsError:
    if context:
        return context.error("it names no cluster")
    if config.sections["context"]:
        return CredentialsError(
            f"no current-context is set in {_sources(config)}: choose one with --context or "
            f"KUBE_CONTEXT; {_choices(config, 'context')}"
        )
    looked = f"no context in {_sources(config)}" if config.sources else "no kubeconfig"
    return config.error(
        f"no cluster is configured: found {looked}, and no pod service account. "
        "Set KUBECONFIG, or pass --kubeconfig or --server"
    )


def _in_pod(environ: Mapping[str, str]) -> bool:
    if not (environ.get("KUBERNETES_SERVICE_HOST") and environ.get("KUBERNETES_SERVICE_PORT")):
        return False
    try:
        return (SERVICE_ACCOUNT / "token").is_file()
    except OSError:
        return False


def _service_account(flags: Connection, environ: Mapping[str, str]) -> tuple[Entry, Entry]:
    place, token = "the pod's service account", str(SERVICE_ACCOUNT / "token")
    authority = flags.certificate_authority or str(SERVICE_ACCOUNT / "ca.crt")
    found = Configuration(proxy="", no_proxy="")
    try:
        InClusterConfigLoader(token, authority, False, environ).load_and_set(found)  # type: ignore[no-untyped-call]
    except (ConfigException, OSError, UnicodeError) as error:
        raise CredentialsError(f"{place} cannot be used: {error}") from None
    cluster = {"server": found.host, "certificate-authority": found.ssl_ca_cert}
    return Entry(place, cluster), Entry(place, {"tokenFile": token})


def _pod_namespace(environ: Mapping[str, str]) -> str:
    with suppress(OSError, UnicodeError):
        return environ.get("POD_NAMESPACE") or (SERVICE_ACCOUNT / "namespace").read_text().strip()
    return ""


def _cluster_with_flags(cluster: Entry, flags: Connection) -> Entry:
    changes: Json = {}
    if flags.server:
        changes |= {"server": flags.server, "tls-server-name": None}
    if flags.tls_server_name:
        changes["tls-server-name"] = flags.tls_server_name
    if flags.certificate_authority or flags.insecure_skip_tls_verify:
        changes |= {
            "certificate-authority": flags.certificate_authority,
            "certificate-authority-data": None,
            "insecure-skip-tls-verify": flags.insecure_skip_tls_verify,
        }
    return _changed(cluster, changes)


def _user_with_flags(user: Entry, flags: Connection) -> Entry:
    changes: Json = {}
    if flags.token:
        changes |= {"token": flags.token, "tokenFile": None, "username": None, "password": None}
    if flags.github_oidc:
        changes[GITHUB_OIDC] = flags.github_oidc
    if flags.client_certificate:
        changes |= {"client-certificate": flags.client_certificate, "client-certificate-data": None}
    if flags.client_key:
        changes |= {"client-key": flags.client_key, "client-key-data": None}
    identity = {"as": flags.as_user, "as-uid": flags.as_uid, "as-groups": list(flags.as_groups)}
    return _changed(user, changes | {key: value for key, value in identity.items() if value})


def _changed(entry: Entry, changes: Json) -> Entry:
    if changes and entry.values:
        return Entry(f"{entry.place}, with the flags given", entry.values | changes)
    return Entry(_UNSET.place, changes) if changes else entry


def endpoint_of(cluster: Entry, user: Entry, environ: Mapping[str, str], mask: Mask) -> Endpoint:
    address = _server(cluster, user)
    proxy = choose_proxy(address, cluster.text("proxy-url"), environ)
    authority = cluster.content("certificate-authority") if address.scheme == "https" else b""
    verify, name = not cluster.flag("insecure-skip-tls-verify"), cluster.text("tls-server-name")
    if name and not is_host(name):
        raise cluster.error("tls-server-name is not a host name")
    if authority and not verify:
        raise cluster.error("insecure-skip-tls-verify contradicts its certificate authority")
    mask.remember(user.text("token"), user.text("password"), address.password)
    mask.remember(proxy.password or proxy.username if proxy else "")
    compress = not cluster.flag("disable-compression")
    return Endpoint(
        cluster.place,
        address,
        environ,
        mask,
        proxy,
        authority,
        verify,
        name,
        compress,
        user.place,
    )


def _server(cluster: Entry, user: Entry) -> Address:
    if not cluster.has("server"):
        raise cluster.error("it has no server")
    expects_tls = (
        cluster.has("certificate-authority", "certificate-authority-data")
        or cluster.flag("insecure-skip-tls-verify")
        or bool(user.values)
    )
    address = parse_address(cluster.text("server"), "https" if expects_tls else "http")
    if address is None or address.scheme not in ("http", "https"):
        raise cluster.error("the server is not an http or https URL")
    return address
