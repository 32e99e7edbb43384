"""A self-signed TLS certificate, for a plant that has no authority of its own."""

import ipaddress
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import (
    Encoding,
    NoEncryption,
    PrivateFormat,
    load_pem_private_key,
)
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from pegwise.core.errors import BadInput
from pegwise.core.files import write_durably
from pegwise.core.settings import DataFolder

LIFETIME = timedelta(days=820)  # Apple's devices refuse one of more than 825
RENEW_BEFORE = timedelta(days=90)


def _subject(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        if not name.isascii() or not name.replace("-", "").replace(".", "").replace("_", "").isalnum():
            raise BadInput(f"{name}: give a host name in ASCII or an address, and no port.") from None
        return x509.DNSName(name.lower())


def _serves(certificate: Path, names: set[x509.GeneralName]) -> bool:
    try:
        kept = x509.load_pem_x509_certificate(certificate.read_bytes())
        named = kept.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (FileNotFoundError, ValueError, x509.ExtensionNotFound):
        return False
    return names <= set(named) and kept.not_valid_after_utc - datetime.now(UTC) > RENEW_BEFORE


def _kept_key(key: Path) -> ec.EllipticCurvePrivateKey | None:
    """Workers know the server by its key, so that outlasts the certificate."""
    try:
        kept = load_pem_private_key(key.read_bytes(), None)
    except (FileNotFoundError, ValueError, TypeError):
        return None
    return kept if isinstance(kept, ec.EllipticCurvePrivateKey) else None


def _make(certificate: Path, key: Path, names: set[x509.GeneralName]) -> None:
    secret, serial = _kept_key(key) or ec.generate_private_key(ec.SECP256R1()), x509.random_serial_number()
    own = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, f"Pegwise {serial % 2**32:08x}")])
    since = datetime.now(UTC) - timedelta(days=1)  # a tablet's clock may be behind
    made = (
        x509.CertificateBuilder(own, own, secret.public_key(), serial, since, since + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(sorted(names, key=str)), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(secret, hashes.SHA256())
    )
    certificate.unlink(missing_ok=True)  # so that a crash here leaves no pair that does not match
    write_durably(key, secret.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()), private=True)
    write_durably(certificate, made.public_bytes(Encoding.PEM))


def own_certificate(data: DataFolder, names: Iterable[str]) -> tuple[Path, Path]:
    """The certificate and its key. They are kept, so that browsers go on trusting them, while they serve."""
    certificate, key, subjects = data.tls / "cert.pem", data.tls / "key.pem", set(map(_subject, names))
    try:
        data.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        data.tls.mkdir(mode=0o700, exist_ok=True)
        if not (key.is_file() and _serves(certificate, subjects)):
            _make(certificate, key, subjects)
    except OSError as error:
        raise BadInput(f"{data.tls}: a certificate cannot be kept here ({error.strerror}).") from error
    return certificate, key


def fingerprint(certificate: Path) -> str:
    """SHA-256, as a browser shows it."""
    return x509.load_pem_x509_certificate(certificate.read_bytes()).fingerprint(hashes.SHA256()).hex(":")
