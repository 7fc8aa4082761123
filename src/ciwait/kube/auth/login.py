"""Connects as a kubeconfig's user: the source of its credentials, and whom it impersonates."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import quote

from ciwait.kube.auth.exec_plugin import ExecPlugin, find_program
from ciwait.kube.auth.github_oidc import GitHubOidc
from ciwait.kube.auth.kubeconfig import Entry, MissingFile
from ciwait.kube.auth.logins.built_in import BuiltInLogin, cloud_of
from ciwait.kube.auth.oidc import Oidc
from ciwait.kube.auth.profile import GITHUB_OIDC, choose_profile, endpoint_of
from ciwait.kube.auth.stored import Stored, bearer
from ciwait.kube.http.credentials import CredentialSource
from ciwait.kube.http.endpoint import Endpoint, basic
from ciwait.kube.http.failures import NO_FILE, advice
from ciwait.kube.http.proxy import Address
from ciwait.kube.http.transport import Transport
from ciwait.masking.mask import Mask
from ciwait.model.plan import Connection

_STORED_KEYS = ("token", "tokenFile", "username", "client-certificate", "client-certificate-data")
_SUCCESSORS = {"gcp": "gke-gcloud-auth-plugin", "azure": "kubelogin"}


def connect(connection: Connection, context: str | None, environ: Mapping[str, str]) -> Transport:
    """Reads the configuration and checks it. Uses no network and runs no plugin."""
    with advice_on_missing_files(environ):
        profile = choose_profile(connection, context, environ)
        endpoint = endpoint_of(profile.cluster, profile.user, environ, Mask())
        headers = _impersonation_headers(profile.user)
        source = _choose_source(profile.user, profile.cluster, endpoint)
        return Transport(endpoint, source, headers, profile.context, profile.namespace)


@contextmanager
def advice_on_missing_files(environ: Mapping[str, str]) -> Iterator[None]:
    try:
        yield
    except MissingFile as error:
        raise MissingFile(f"{error}{advice(NO_FILE, environ)}") from None


def _choose_source(user: Entry, cluster: Entry, endpoint: Endpoint) -> CredentialSource:
    """As in kubectl, plain HTTP gets no credentials, and stored ones come before a plugin's."""
    if not endpoint.secure:
        return _anonymous("no credentials, since none are sent over plain http")
    authorization = _authorization(user, endpoint.address)
    if audience := user.text(GITHUB_OIDC):
        return GitHubOidc(audience, endpoint.environ, endpoint.mask)
    if user.has("auth-provider") and not user.has("token", "tokenFile"):
        name = user.child("auth-provider").text("name")
        if name != "oidc":
            plugin = _SUCCESSORS.get(name, "an exec plugin")
            raise user.error(f"oidc is the only auth-provider that kubectl still has: use {plugin}")
        return Oidc(user, endpoint.environ, endpoint.mask)
    if user.has("exec") and not user.has(*_STORED_KEYS):
        return _plugin(user, cluster, endpoint)
    if user.has(*_STORED_KEYS) or authorization:
        return Stored(user, authorization)
    return _anonymous(f"no credentials, since {user.place} gives none")


def _authorization(user: Entry, address: Address) -> str:
    if user.has("token"):
        if user.has("username", "password"):
            raise user.error("it has both a token and a username or password")
        return bearer(user.text("token"), user, "the token")
    if user.has("username"):
        return basic(user.text("username"), user.text("password"))
    return basic(address.username, address.password) if address.username else ""


def _impersonation_headers(user: Entry) -> list[tuple[str, str]]:
    """The `kubernetes` package ignores `as`, and so would read with more rights than asked."""
    headers = [("Impersonate-Group", group) for group in user.texts("as-groups")]
    if uid := user.text("as-uid"):
        headers.append(("Impersonate-Uid", uid))
    extra = user.child("as-user-extra")
    for key in extra.values:
        name = "Impersonate-Extra-" + quote(str(key), safe="", errors="replace")
        headers += [(name, value) for value in extra.texts(key)]
    if name := user.text("as"):
        headers.append(("Impersonate-User", name))
    elif headers:
        raise user.error("groups, a uid or extras can only be impersonated with a user (--as)")
    if not all(value.isprintable() for _, value in headers):
        raise user.error("a name to impersonate holds a control character")
    return headers


def _plugin(user: Entry, cluster: Entry, endpoint: Endpoint) -> CredentialSource:
    spec, environ = user.child("exec"), endpoint.environ
    cloud = cloud_of(spec.text("command"), spec.texts("args"))
    if cloud and not find_program(spec.text("command"), environ):
        return BuiltInLogin(cloud, user, cluster, environ, endpoint.mask)
    return ExecPlugin(user, cluster, environ, endpoint.mask)


def _anonymous(description: str) -> CredentialSource:
    source = Stored(Entry(""), "")
    source.description = description
    return source
