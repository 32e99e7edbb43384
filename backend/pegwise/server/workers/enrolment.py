"""Who runs a worker: the server itself, or whoever has its join code."""

from sqlalchemy import delete
from sqlalchemy.orm import Session

from pegwise.core.settings import ServerSettings
from pegwise.core.tables import CredentialRow, WorkerRow
from pegwise.core.workers import JoinCode
from pegwise.server.auth.credentials import issue
from pegwise.server.workers.logins import forbid_login


def end_credentials(session: Session, worker: WorkerRow, *, local: bool) -> None:
    """The server starts a `local` worker that has no credentials, with new ones."""
    worker.local = local
    session.execute(delete(CredentialRow).filter_by(worker_name=worker.name))
    forbid_login(session, worker.name)


def new_code(session: Session, settings: ServerSettings, worker: WorkerRow) -> JoinCode:
    end_credentials(session, worker, local=False)
    return JoinCode(settings.url(), issue(session, "worker", worker_name=worker.name)[0], settings.pin)
