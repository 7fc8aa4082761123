"""Who the requests are from: the source of a user's credentials, and whom it impersonates."""

from urllib.parse import quote

from ciwait.kube.credentials import CredentialSource, Stored
from ciwait.kube.endpoint import Endpoint, on_the_wire
from ciwait.kube.kubeconfig import Entry
from ciwait.kube.profile import GITHUB_OIDC

_STORED_KEYS = ("token", "tokenFile", "username", "client-certificate", "client-certificate-data")
_SUCCESSORS = {"gcp": "gke-gcloud-auth-plugin", "azure": "kubelogin"}


def choose_source(user: Entry, endpoint: Endpoint) -> CredentialSource:
    """As in kubectl, plain HTTP gets no credentials, and stored ones come before a plugin's."""
    if not endpoint.secure:
        return _anonymous("no credentials, since none are sent over plain http")
    if audience := user.text(GITHUB_OIDC):
        from ciwait.kube.github_oidc import GitHubOidc

        return GitHubOidc(audience, endpoint.environ, endpoint.redactor)
    if user.has("auth-provider") and not user.has("token", "tokenFile"):
        name = user.child("auth-provider").text("name")
        if name != "oidc":
            plugin = _SUCCESSORS.get(name, "an exec plugin")
            raise user.error(f"oidc is the only auth-provider that kubectl still has: use {plugin}")
        from ciwait.kube.oidc import Oidc

        return Oidc(user, endpoint.environ, endpoint.redactor)
    if user.has("exec") and not user.has(*_STORED_KEYS):
        return _plugin(user, endpoint)
    if user.has(*_STORED_KEYS) or endpoint.authorization:
        return Stored(user, endpoint.authorization)
    return _anonymous(f"no credentials, since {user.place} gives none")


def impersonation_headers(user: Entry) -> list[tuple[str, str]]:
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
    return [(name, on_the_wire(value)) for name, value in headers]


def _plugin(user: Entry, endpoint: Endpoint) -> CredentialSource:
    from ciwait.kube.exec_plugin import ExecPlugin, find_program
    from ciwait.kube.logins.built_in import BuiltInLogin
    from ciwait.kube.logins.table import cloud_of

    spec, cluster, environ = user.child("exec"), endpoint.cluster, endpoint.environ
    cloud = cloud_of(spec.text("command"), spec.texts("args"))
    if cloud and not find_program(spec.text("command"), environ):
        return BuiltInLogin(cloud, user, cluster, environ, endpoint.redactor)
    return ExecPlugin(user, cluster, environ, endpoint.redactor)


def _anonymous(description: str) -> CredentialSource:
    source = Stored(Entry(""), "")
    source.description = description
    return source
