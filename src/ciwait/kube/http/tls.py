"""One TLS context for all connections, trusting what Go trusts, with keys kept off the disk.

Left alone, the `kubernetes` package writes inline keys to files that stay until a normal exit,
and urllib3 parses them and the roots again for every connection.
"""

import os
import re
import ssl
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import certifi

_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----")


class BadMaterial(Exception):
    """A certificate or key that cannot be used. The caller knows whose it is."""


def new_context(*, verify: bool = True) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.hostname_checks_common_name = False
    # Not STRICT, Python 3.13's default, which refuses the CAs of older EKS and GKE clusters.
    # PARTIAL_CHAIN lets an intermediate, or the server's own certificate, be the authority.
    context.verify_flags = ssl.VERIFY_X509_TRUSTED_FIRST | ssl.VERIFY_X509_PARTIAL_CHAIN
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def trust(context: ssl.SSLContext, authority: bytes) -> None:
    """Like Go, pass over comments and broken blocks, so long as one certificate is good."""
    trusted = False
    for block in _CERTIFICATE.findall(authority):
        with suppress(ssl.SSLError):
            context.load_verify_locations(cadata=block.decode())
            trusted = True
    if not trusted:
        raise BadMaterial("the certificate authority holds no PEM certificate")


def trust_system_roots(context: ssl.SSLContext, environ: Mapping[str, str]) -> None:
    context.load_default_certs()
    if bundle := environ.get("SSL_CERT_FILE"):
        with suppress(OSError):
            context.load_verify_locations(bundle)
    # Go reads every file there, and OpenSSL only those that are named by their hash.
    for folder in filter(None, environ.get("SSL_CERT_DIR", "").split(os.pathsep)):
        for path in Path(folder).glob("*"):
            with suppress(OSError):
                context.load_verify_locations(path)
    paths = ssl.get_default_verify_paths()
    if not (paths.cafile or paths.capath or context.get_ca_certs()):  # python.org's macOS build
        context.load_verify_locations(certifi.where())


def present(context: ssl.SSLContext, certificate: bytes, key: bytes) -> None:
    def refuse_to_prompt() -> bytes:
        raise BadMaterial("the client key is encrypted, which kubectl does not support either")

    pem = b"\n".join([*_CERTIFICATE.findall(certificate), key.removeprefix(b"\xef\xbb\xbf")])
    try:
        with _as_file(pem) as path:
            context.load_cert_chain(path, password=refuse_to_prompt)
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED", "KEY_TYPE_MISMATCH"):
            raise BadMaterial("the client key does not belong to the client certificate") from None
        reason = f" ({error.reason})" if error.reason else ""
        raise BadMaterial(f"the client certificate or key is not usable PEM{reason}") from None
    except OSError as error:
        raise BadMaterial(f"no temporary file for the client key: {error.strerror}") from None


@contextmanager
def _as_file(data: bytes) -> Iterator[str]:
    """Python's `ssl` reads keys only from a path. On Linux that path can be in memory."""
    if (descriptor := _memory_file()) is not None:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            yield f"/proc/self/fd/{descriptor}"
        return
    with TemporaryDirectory(prefix="ciwait-") as folder:  # only its owner may enter
        path = Path(folder, "client.pem")
        path.write_bytes(data)
        yield str(path)


def _memory_file() -> int | None:
    if sys.platform == "linux" and os.access("/proc/self/fd", os.R_OK):
        with suppress(OSError, AttributeError):  # a sandbox or an old libc may lack the call
            return os.memfd_create("client.pem")
    return None
