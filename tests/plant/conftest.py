import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from pegwise.bench.postgres import Postgres, postgres_programs


@pytest.fixture(scope="session")
def postgres():
    if postgres_programs() is None:
        pytest.skip("PostgreSQL is not installed. On Debian: apt-get install postgresql")
    # Not under pytest's own folder, which is closed to the user that PostgreSQL runs as.
    with tempfile.TemporaryDirectory() as folder, closing(Postgres(Path(folder))) as server:
        yield server
