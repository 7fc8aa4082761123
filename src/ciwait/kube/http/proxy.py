"""Chooses the proxy by Go's rules, which differ from Python's in most details."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import unquote, urlsplit

from ciwait.model.errors import CredentialsError

_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}


@dataclass(frozen=True, slots=True)
class Address:
    """A server's or a proxy's URL, with its credentials set apart."""

    url: str
    scheme: str
    host: str
    port: int
    username: str = field(repr=False)
    password: str = field(repr=False)

    @property
    def is_loopback(self) -> bool:
        address = _ip(self.host)
        return address.is_loopback if address else self.host == "localhost"

    @property
    def is_this_machine(self) -> bool:
        """k3d names its server 0.0.0.0, which connects as loopback does but may be proxied."""
        return self.is_loopback or self.host in ("0.0.0.0", "::")


def parse_address(text: str, default_scheme: str) -> Address | None:
    text = text.strip()
    try:
        parts = urlsplit(text if "://" in text else f"{default_scheme}://{text}")
        port = parts.port or _PORTS[parts.scheme]
    except (ValueError, KeyError):
        return None
    url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    if parts.scheme not in _PORTS or not parts.hostname or not is_host(parts.hostname):
        return None
    username, password = unquote(parts.username or ""), unquote(parts.password or "")
    return Address(url, parts.scheme, parts.hostname, port, username, password)


def is_host(text: str) -> bool:
    try:
        return bool(_ip(text) or re.fullmatch(rb"[\w.*-]+", text.encode("idna")))
    except UnicodeError:
        return False


def choose_proxy(server: Address, proxy_url: str, environ: Mapping[str, str]) -> Address | None:
    """A cluster's own proxy-url always applies. The environment's has exceptions."""
    source = "proxy-url"
    if not proxy_url:
        source = f"{server.scheme.upper()}_PROXY"
        proxy_url = _variable(source, environ)
        exceptions = _variable("NO_PROXY", environ).lower().split(",")
        if not proxy_url or server.is_loopback or any(_covers(e, server) for e in exceptions):
            return None
    # The user would be taken for the host, and the rest of the password shown as its path.
    if re.search(r"[/?#].*@", proxy_url.split("://", 1)[-1]):
        raise CredentialsError(f"{source} has a /, ? or # in its login: percent-encode it")
    if proxy := parse_address(proxy_url, "http"):
        return proxy
    raise CredentialsError(f"{source} is not an http, https or socks5 URL")


def _variable(name: str, environ: Mapping[str, str]) -> str:
    return environ.get(name) or environ.get(name.lower(), "")


def _covers(entry: str, server: Address) -> bool:
    entry, address = entry.strip(), _ip(server.host)
    if entry == "*":
        return True
    if "/" in entry:
        try:
            return address is not None and address in ip_network(entry, strict=False)
        except ValueError:
            return False
    host, port = entry, ""
    if entry.count(":") == 1 or "]:" in entry:
        host, _, port = entry.rpartition(":")
    if not host or port not in ("", str(server.port)):
        return False
    if address:
        return address == _ip(host.strip("[]"))
    if host.startswith(("*.", ".")):  # subdomains only
        return server.host.endswith(host.removeprefix("*"))
    return server.host == host or server.host.endswith(f".{host}")


def _ip(host: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(host)
    except ValueError:
        return None
