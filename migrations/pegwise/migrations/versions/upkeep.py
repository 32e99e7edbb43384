"""When a cell's gels were changed, and where each demonstration began."""

import sqlalchemy as sa
from alembic import op

revision = "upkeep"
down_revision = "real_cells"


def upgrade() -> None:
    op.add_column("cells", sa.Column("gels_changed_at", sa.DateTime(), nullable=True))
    op.add_column("demonstrations", sa.Column("start_offset_mm", sa.JSON(), nullable=True))
