"""Whether a server's data folder and database are sound."""

import ssl
from collections.abc import Iterator
from datetime import timedelta

import httpx
from cryptography import x509
from sqlalchemy import Connection, select, text

from pegwise.cli.checks import Finding, check_folder, check_outbox
from pegwise.core.database import shown
from pegwise.core.errors import BadInput
from pegwise.core.files import sha256_of
from pegwise.core.settings import DataFolder
from pegwise.core.tables import DemonstrationRow, JobFileRow, PhotoRow, RecipeRow, TrialRow, now
from pegwise.migrations.upgrade import known_revisions, revision_of, whole_transaction

EXPIRING = timedelta(days=30)
_FILES = (PhotoRow.id, RecipeRow.sha256, TrialRow.recording, DemonstrationRow.recording, JobFileRow.sha256)


def check(data: DataFolder, *, deep: bool) -> Iterator[Finding]:
    if not data.has_database:
        yield Finding(
            "folder", "warning", f"{data.root} holds no installation yet. For another, give --data."
        )
        return
    yield from check_folder(data.root)
    try:
        with whole_transaction(data.database_url, writing=False) as connection:
            yield from _database(data, connection, deep)
    except BadInput as error:
        yield Finding("database", "failed", str(error))
    yield from map(check_outbox, sorted(data.root.glob("workers/*")))
    if (certificate := data.tls / "cert.pem").exists():
        until = x509.load_pem_x509_certificate(certificate.read_bytes()).not_valid_after_utc
        if until - now() < EXPIRING:
            yield Finding("certificate", "warning", f"It ends on {until:%Y-%m-%d}. A restart renews it.")
        else:
            yield Finding("certificate", "ok", f"Until {until:%Y-%m-%d}")
    if data.address.exists():
        yield _serving(data.address.read_text())


def _database(data: DataFolder, connection: Connection, deep: bool) -> Iterator[Finding]:
    name, revision, known = shown(data.database_url), revision_of(connection), known_revisions()
    if revision not in known:
        raise BadInput(f"{name}: this is empty, or a newer Pegwise wrote it.")
    if revision != known[0]:
        yield Finding(
            "database", "warning", f"{name} is of an older release. Back it up; a start migrates it."
        )
        return
    if connection.dialect.name == "sqlite":
        if deep and (verdict := connection.scalar(text("PRAGMA integrity_check"))) != "ok":
            raise BadInput(f"{name} is damaged ({verdict}). Restore a backup.")
    else:
        if not connection.scalar(text("SELECT rolcreaterole OR rolsuper FROM pg_roles WHERE rolname = user")):
            yield Finding("logins", "warning", "No worker can join: the database's user lacks CREATEROLE.")
        for setting in ("fsync", "synchronous_commit"):
            if connection.scalar(text(f"SHOW {setting}")) == "off":
                yield Finding(setting, "failed", "It is off in PostgreSQL, so a power cut loses results.")
    yield Finding("database", "ok", name)
    named = {str(sha256) for held in _FILES for sha256 in connection.scalars(select(held).where(held > ""))}
    stored = data.stored_files()
    missing = named - {path.name for path in stored if not deep or sha256_of(path) == path.name}
    if missing:
        cause = f"{len(missing)} of {len(named)} are missing or damaged, such as {min(missing)}."
        yield Finding("files", "failed", f"{cause} Take them from a backup's artifacts folder.")
    else:
        yield Finding("files", "ok", f"All {len(named)} {'match their hashes' if deep else 'are there'}")


def _serving(url: str) -> Finding:
    try:
        # No secret is sent, so whose certificate it is does not matter.
        answer = httpx.get(f"{url}/api/health", verify=False, trust_env=False, timeout=5)
    except (httpx.HTTPError, ssl.SSLError):
        return Finding("server", "warning", f"Nothing answers at {url}. Start it with `pegwise serve`.")
    if answer.is_success:
        return Finding("server", "ok", url)
    return Finding("server", "warning", f"{url} is not ready (status {answer.status_code}). See its log.")
