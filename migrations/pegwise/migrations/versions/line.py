"""The line's requests, and the OPC UA server's address."""

import sqlalchemy as sa
from alembic import op

revision = "line"
down_revision = "production"


def upgrade() -> None:
    op.create_table(
        "requests",
        sa.Column("ticket", sa.Integer(), primary_key=True),
        sa.Column("cell_id", sa.String(), sa.ForeignKey("cells.id"), nullable=False),
        sa.Column("request_id", sa.String(), nullable=False),
        sa.Column("job_id", sa.Uuid(), sa.ForeignKey("jobs.id"), nullable=False, index=True),
        sa.Column("labels", sa.JSON(), nullable=False),
        sa.Column("asked_at", sa.DateTime(), nullable=False),
        sa.Column("outcome", sa.String()),
        sa.Column("attempts", sa.Integer()),
        sa.UniqueConstraint("cell_id", "request_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "plc",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("host", sa.String(), nullable=False),
        sa.Column("port", sa.Integer(), nullable=False),
    )
