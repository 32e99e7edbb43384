"""The meshes and figures of a part that came from CAD files."""

import sqlalchemy as sa
from alembic import op

revision = "imported_parts"
down_revision = "remote_workers"


def upgrade() -> None:
    op.add_column("parts", sa.Column("cad", sa.JSON(), nullable=True))
