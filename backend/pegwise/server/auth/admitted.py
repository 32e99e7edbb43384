"""Finding a caller's credential, in such a way that Stop works while the database does not."""

import time

from sqlalchemy.exc import OperationalError

from pegwise.core.database import Database
from pegwise.core.tables import CredentialRow
from pegwise.server.auth.credentials import Kind, digest_of, look_up
from pegwise.server.problems import outage

REMEMBERED_S = 600.0
FRESH_S = 2.0
"""An open console asks every second, so its Stop never waits for the database."""
MAX_REMEMBERED = 10_000


class Admitted:
    def __init__(self) -> None:
        self._recent: dict[tuple[Kind, str], tuple[float, CredentialRow]] = {}

    def look_up(self, database: Database, secret: str, kind: Kind, *, stopping: bool) -> CredentialRow | None:
        """Without the database, whoever was admitted a moment ago may press Stop, and nothing else."""
        key = kind, digest_of(secret)
        seen_s, known = self._recent.get(key, (0.0, None))
        known = known if stopping and time.monotonic() < seen_s + REMEMBERED_S else None
        if known is not None and (database.lost.is_set() or time.monotonic() < seen_s + FRESH_S):
            return known
        try:
            with database.read() as session:
                credential = look_up(session, secret, kind)
        except OperationalError as error:
            if known is None:
                raise outage(error) from error
            return known
        if len(self._recent) > MAX_REMEMBERED:
            self._recent.clear()
        if credential is None:
            self._recent.pop(key, None)
        else:
            self._recent[key] = time.monotonic(), credential
        return credential
