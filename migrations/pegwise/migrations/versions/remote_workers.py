"""Whether the server runs a worker itself."""

import sqlalchemy as sa
from alembic import op

revision = "remote_workers"
down_revision = "line"


def upgrade() -> None:
    op.add_column("workers", sa.Column("local", sa.Boolean(), nullable=False, server_default=sa.true()))
