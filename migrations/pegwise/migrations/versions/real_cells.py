"""A real cell's set-up and preflight, and the set-up that each job had."""

import sqlalchemy as sa
from alembic import op

revision = "real_cells"
down_revision = "results"


def upgrade() -> None:
    op.add_column("cells", sa.Column("setup", sa.JSON(), nullable=True))
    op.add_column("cells", sa.Column("preflight", sa.JSON(), nullable=True))
    op.add_column("jobs", sa.Column("fingerprint", sa.String(), nullable=True))
