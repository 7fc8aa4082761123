"""A certificate authority for servers and clients on loopback."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID


class KeyPair(NamedTuple):
    certificate: Path
    key: Path

    def server_context(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.certificate, self.key)
        return context


class Authority:
    """`ca.crt` and `ca.key` in a folder, made there if missing."""

    def __init__(self, folder):
        self.certificate, self.key = Path(folder, "ca.crt"), Path(folder, "ca.key")
        if not self.certificate.exists():
            key, name = ec.generate_private_key(ec.SECP256R1()), _name("test CA")
            usage = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
            draft = _draft(name, key, name, key).add_extension(usage, critical=True)
            draft = draft.add_extension(x509.BasicConstraints(True, None), critical=True)
            _save(Path(folder, "ca"), draft.sign(key, hashes.SHA256()), key)

    def issue(self, stem, name, *, groups=(), hosts=("localhost",)):
        """Write STEM.crt and STEM.key, good for a client, and for a server on loopback."""
        issuer = x509.load_pem_x509_certificate(self.certificate.read_bytes()).subject
        signer = serialization.load_pem_private_key(self.key.read_bytes(), None)
        key = ec.generate_private_key(ec.SECP256R1())
        names = [x509.IPAddress(ipaddress.ip_address("127.0.0.1")), *map(x509.DNSName, hosts)]
        uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
        draft = (
            _draft(_name(name, groups), key, issuer, signer)
            .add_extension(x509.SubjectAlternativeName(names), critical=False)
            .add_extension(x509.ExtendedKeyUsage(uses), critical=False)
        )
        return _save(stem, draft.sign(signer, hashes.SHA256()), key)


def _name(common, groups=()):
    organisations = [x509.NameAttribute(NameOID.ORGANIZATION_NAME, group) for group in groups]
    return x509.Name([*organisations, x509.NameAttribute(NameOID.COMMON_NAME, common)])


def _draft(subject, key, issuer, signer):
    now = datetime.now(UTC)
    own_id = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
    issuer_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=7))
        .add_extension(own_id, critical=False)
        .add_extension(issuer_id, critical=False)
    )


def _save(stem, certificate, key):
    pair, pem = KeyPair(Path(f"{stem}.crt"), Path(f"{stem}.key")), serialization.Encoding.PEM
    form = serialization.PrivateFormat.TraditionalOpenSSL
    pair.key.write_bytes(key.private_bytes(pem, form, serialization.NoEncryption()))
    pair.certificate.write_bytes(certificate.public_bytes(pem))
    return pair
