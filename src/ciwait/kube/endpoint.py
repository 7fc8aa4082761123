"""A cluster entry as the `kubernetes` package's configuration and REST client."""

import base64
import ssl
import warnings
from collections.abc import Mapping

from ciwait.kube import tls
from ciwait.kube.credentials import Credential, bearer
from ciwait.kube.kubeconfig import Entry
from ciwait.kube.library import Configuration, KubeConfigLoader, RESTClientObject
from ciwait.kube.proxy import Address, choose_proxy, is_host, parse_address
from ciwait.kube.redaction import Redactor
from ciwait.model.shapes import Json

_POOL_SIZE = 24  # idle connections kept; any number may be in use


class Endpoint:
    def __init__(
        self, cluster: Entry, user: Entry, environ: Mapping[str, str], redactor: Redactor
    ) -> None:
        self.cluster, self.environ, self.redactor = cluster, environ, redactor
        self._user = user
        self.address = _server(cluster, user)
        self.secure = self.address.scheme == "https"
        self.proxy = choose_proxy(self.address, cluster.text("proxy-url"), environ)
        self._authority = cluster.content("certificate-authority") if self.secure else b""
        self._configuration = self._load()
        self.authorization = self._configuration.api_key.get("BearerToken", "")
        redactor.remember(user.text("token"), user.text("password"), self.address.password)
        if not self._configuration.verify_ssl and self._authority:
            raise cluster.error("insecure-skip-tls-verify contradicts its certificate authority")
        if self.proxy:
            self._route_through(self.proxy)
        warnings.filterwarnings("ignore", module=r"urllib3\.")

    def client(self, credential: Credential) -> RESTClientObject:
        """A client with a pool of its own, since a certificate belongs to a connection."""
        client = RESTClientObject(self._configuration)
        settings = client.pool_manager.connection_pool_kw
        if self.secure:
            settings["ssl_context"] = self._context(credential)
        if self.proxy and "_socks_options" in settings:
            settings["_socks_options"] |= {
                "username": self.proxy.username or None,
                "password": self.proxy.password or None,
            }
        return client

    def _load(self) -> Configuration:
        """The loader gets checked values only, and no keys, plugins or files that can rotate."""
        cluster: Json = {
            "server": self.address.url,
            "insecure-skip-tls-verify": self.cluster.flag("insecure-skip-tls-verify"),
        }
        if name := self.cluster.text("tls-server-name"):
            if not is_host(name):
                raise self.cluster.error("tls-server-name is not a host name")
            cluster["tls-server-name"] = name
        user = self._login() if self.secure else {}
        document = {
            "clusters": [{"name": "it", "cluster": cluster}],
            "users": [{"name": "it", "user": user}],
            "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        }
        # Empty proxy settings keep the package from reading the environment by its own rules.
        configuration = Configuration(proxy="", no_proxy="", connection_pool_maxsize=_POOL_SIZE)
        KubeConfigLoader(document, "it").load_and_set(configuration)  # type: ignore[no-untyped-call]
        configuration.retries = False  # which also leaves redirects unfollowed
        configuration.keep_alive = True
        return configuration

    def _login(self) -> Json:
        user = self._user
        if user.has("token"):
            if user.has("username", "password"):
                raise user.error("it has both a token and a username or password")
            return {"token": bearer(user.text("token"), user, "the token").partition(" ")[2]}
        login = {"username": self.address.username, "password": self.address.password}
        if user.has("username"):
            login = {key: user.text(key) for key in login}
        return {key: on_the_wire(text) for key, text in login.items()} if login["username"] else {}

    def _route_through(self, proxy: Address) -> None:
        configuration = self._configuration
        self.redactor.remember(proxy.password or proxy.username)
        # Go leaves names for a SOCKS proxy to resolve, which urllib3 spells socks5h.
        scheme = "socks5h" if proxy.scheme.startswith("socks") else proxy.scheme
        host = f"[{proxy.host}]" if ":" in proxy.host else proxy.host
        configuration.proxy = f"{scheme}://{host}:{proxy.port}"
        if scheme != "socks5h" and (proxy.username or proxy.password):
            login = basic(proxy.username, proxy.password)
            self.redactor.remember(login.partition(" ")[2])
            configuration.proxy_headers = {"Proxy-Authorization": login}
        if scheme == "https":
            configuration.proxy_ssl_context = context = self._context(Credential())
            tls.trust_system_roots(context, self.environ)

    def _context(self, credential: Credential) -> ssl.SSLContext:
        verify = self._configuration.verify_ssl
        context = tls.new_context(verify=verify)
        owner = self.cluster
        try:
            if self._authority:
                tls.trust(context, self._authority)
            elif verify:
                tls.trust_system_roots(context, self.environ)
            owner = self._user
            if credential.certificate:
                tls.present(context, credential.certificate, credential.key)
        except tls.BadMaterial as error:
            raise owner.error(str(error)) from None
        return context


def basic(username: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{username}:{password}".encode(errors="replace")).decode()


def on_the_wire(text: str) -> str:
    """Go sends headers as UTF-8, and Python as Latin-1."""
    return text.encode(errors="replace").decode("latin-1")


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
