"""Asks a URL from this machine. Nothing here knows of a kubeconfig or its credentials."""

import socket
import ssl
import threading
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from typing import Any

import urllib3
from urllib3.contrib.socks import SOCKSProxyManager

from ciwait.kube.http import tls
from ciwait.kube.http.endpoint import basic
from ciwait.kube.http.failures import NETWORK_ERRORS, reason_for
from ciwait.kube.http.proxy import Address, choose_proxy, parse_address
from ciwait.kube.http.responses import FinalResponse
from ciwait.model.errors import ClusterError
from ciwait.model.questions import Answer, Get
from ciwait.probes.exchange import ABOUT_AN_ANSWER, PATIENCE, AppResponse, exchange


class UrlClient:
    """Each request has a connection of its own, so that it meets what a new visitor would."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ

    def ask(self, get: Get, at: float) -> Answer:
        try:
            return exchange(get, partial(self._send, insecure=get.insecure), at, PATIENCE)
        except NETWORK_ERRORS as error:
            return Answer(at, problem=reason_for(error, PATIENCE))
        except ClusterError as error:  # a proxy variable that cannot be used
            return Answer(at, problem=str(error))

    @contextmanager
    def _send(
        self, url: str, headers: Mapping[str, str], timeout: float, *, insecure: bool
    ) -> Iterator[AppResponse]:
        address = parse_address(url, "https")
        proxy = choose_proxy(address, "", self._environ) if address else None
        context = tls.new_context(verify=False) if insecure else self._trust
        with self._pools(proxy, context) as pools, _hanging_up(pools, url, timeout):
            response = pools.request(
                "GET", url, headers=headers, timeout=timeout, retries=False, preload_content=False
            )
            with closing(response):
                read = partial(response.read1, decode_content=True)
                location, type_ = (response.headers.get(name, "") for name in ABOUT_AN_ANSWER)
                yield AppResponse(response.status, location, type_, read)

    @cached_property
    def _trust(self) -> ssl.SSLContext:
        context = tls.new_context()
        tls.trust_system_roots(context, self._environ)
        return context

    def _pools(self, proxy: Address | None, context: ssl.SSLContext) -> urllib3.PoolManager:
        trust: dict[str, Any] = {"ssl_context": context, "cert_reqs": context.verify_mode}
        if proxy is None:
            return urllib3.PoolManager(**trust)
        if proxy.scheme.startswith("socks"):
            url = "socks5h://" + proxy.url.partition("://")[2]
            return SOCKSProxyManager(url, proxy.username or None, proxy.password or None, **trust)
        has_login = proxy.username or proxy.password
        login = {"Proxy-Authorization": basic(proxy.username, proxy.password)} if has_login else {}
        return urllib3.ProxyManager(
            proxy.url, proxy_headers=login, proxy_ssl_context=self._trust, **trust
        )


@contextmanager
def _hanging_up(pools: urllib3.PoolManager, url: str, seconds: float) -> Iterator[None]:
    """urllib3 limits only silence, which an answer that drips never reaches."""
    pool = pools.connection_from_url(url)
    twins: list[socket.socket] = []  # these outlive the wrapping of a socket in TLS

    class Noted(pool.ConnectionCls):  # type: ignore[name-defined, misc]
        response_class = FinalResponse

        def _new_conn(self) -> socket.socket:
            connected: socket.socket = super()._new_conn()
            twins.append(connected.dup())
            return connected

    def hang_up() -> None:
        is_late.set()
        for twin in twins:
            with suppress(OSError):
                twin.shutdown(socket.SHUT_RDWR)

    pool.ConnectionCls, is_late = Noted, threading.Event()
    timer = threading.Timer(seconds, hang_up)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        for twin in twins:
            twin.close()
        if is_late.is_set():  # whatever was read up to then is not the whole answer
            raise TimeoutError from None
