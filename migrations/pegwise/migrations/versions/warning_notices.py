"""The webhook also tells of warnings, so a job may have several notices."""

import sqlalchemy as sa
from alembic import op

revision = "warning_notices"
down_revision = "imported_parts"


def upgrade() -> None:
    op.add_column("notices", sa.Column("warning", sa.String(), nullable=True))
    op.add_column("notices", sa.Column("id", sa.Uuid(), nullable=True))
    op.execute("UPDATE notices SET id = job_id")
    with op.batch_alter_table("notices") as table:
        table.drop_constraint(op.f("pk_notices"), type_="primary")
        table.alter_column("id", nullable=False)
        table.create_primary_key(op.f("pk_notices"), ["id"])
