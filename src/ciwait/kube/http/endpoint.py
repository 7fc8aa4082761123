"""Where a server is and how it is trusted: the plain record between logins and HTTP."""

import base64
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field

from kubernetes.client import Configuration
from kubernetes.client.rest import RESTClientObject

from ciwait.kube.http import tls
from ciwait.kube.http.credentials import Credential
from ciwait.kube.http.proxy import Address
from ciwait.kube.http.responses import use_answered_connections
from ciwait.masking.mask import Mask
from ciwait.model.errors import CredentialsError

_POOL_SIZE = 24  # idle connections kept; any number may be in use


@dataclass(frozen=True, slots=True)
class Endpoint:
    place: str  # where it was configured, for errors
    address: Address
    environ: Mapping[str, str] = field(repr=False)
    mask: Mask
    proxy: Address | None = None
    authority: bytes = b""
    verify: bool = True
    tls_server_name: str = ""
    compress: bool = True
    user_place: str = ""

    @property
    def secure(self) -> bool:
        return self.address.scheme == "https"

    def client(self, credential: Credential) -> RESTClientObject:
        """A client with a pool of its own, since a certificate belongs to a connection."""
        client = RESTClientObject(self._configuration())
        use_answered_connections(client.pool_manager)
        settings = client.pool_manager.connection_pool_kw
        if self.secure:
            settings["ssl_context"] = self._context(credential)
        if self.proxy and "_socks_options" in settings:
            settings["_socks_options"] |= {
                "username": self.proxy.username or None,
                "password": self.proxy.password or None,
            }
        return client

    def _configuration(self) -> Configuration:
        # Empty proxy settings keep the package from reading the environment by its own rules.
        settings = Configuration(
            self.address.url, proxy="", no_proxy="", connection_pool_maxsize=_POOL_SIZE
        )
        settings.verify_ssl, settings.tls_server_name = self.verify, self.tls_server_name or None
        settings.retries = False  # which also leaves redirects unfollowed
        settings.keep_alive = True
        if proxy := self.proxy:
            # Go leaves names for a SOCKS proxy to resolve, which urllib3 spells socks5h.
            scheme = "socks5h" if proxy.scheme.startswith("socks") else proxy.scheme
            host = f"[{proxy.host}]" if ":" in proxy.host else proxy.host
            settings.proxy = f"{scheme}://{host}:{proxy.port}"
            if scheme != "socks5h" and (proxy.username or proxy.password):
                login = basic(proxy.username, proxy.password)
                self.mask.remember(login.partition(" ")[2])
                settings.proxy_headers = {"Proxy-Authorization": login}
            if scheme == "https":
                settings.proxy_ssl_context = context = self._context(Credential())
                tls.trust_system_roots(context, self.environ)
        return settings

    def _context(self, credential: Credential) -> ssl.SSLContext:
        context, owner = tls.new_context(verify=self.verify), self.place
        try:
            if self.authority:
                tls.trust(context, self.authority)
            elif self.verify:
                tls.trust_system_roots(context, self.environ)
            owner = self.user_place
            if credential.certificate:
                tls.present(context, credential.certificate, credential.key)
        except tls.BadMaterial as error:
            raise CredentialsError(f"{owner}: {error}") from None
        return context


def basic(username: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{username}:{password}".encode(errors="replace")).decode()


def on_the_wire(text: str) -> str:
    """Go sends headers as UTF-8, and Python as Latin-1."""
    return text.encode(errors="replace").decode("latin-1")
