import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from pegwise.bench.postgres import Postgres


@pytest.fixture(scope="session")
def postgres():
    # Not under pytest's own folder, which is closed to the user that PostgreSQL runs as.
    with tempfile.TemporaryDirectory() as folder, closing(Postgres(Path(folder))) as server:
        yield server
