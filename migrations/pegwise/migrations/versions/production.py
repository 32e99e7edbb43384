"""Parts' set-ups, released recipes, the labels and evidence of production trials, and warnings."""

import sqlalchemy as sa
from alembic import op

revision = "production"
down_revision = "upkeep"


def upgrade() -> None:
    op.create_table(
        "part_setups",
        sa.Column("cell_id", sa.String(), nullable=False),
        sa.Column("part_id", sa.Integer(), nullable=False),
        sa.Column("setup", sa.JSON(), nullable=False),
        sa.Column("changed_at", sa.DateTime(), nullable=False),
        sa.Column("loaded", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["cell_id"], ["cells.id"], name=op.f("fk_part_setups_cell_id")),
        sa.ForeignKeyConstraint(
            ["part_id"], ["parts.id"], name=op.f("fk_part_setups_part_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("cell_id", "part_id", name=op.f("pk_part_setups")),
    )
    for name in ("baseline", "release"):
        op.add_column("recipes", sa.Column(name, sa.JSON(), nullable=True))
    for name in ("piece_serial", "lot", "work_order"):
        op.add_column("trials", sa.Column(name, sa.String(), nullable=True))
        given = sa.text(f"{name} IS NOT NULL")
        op.create_index(f"ix_trials_{name}", "trials", [name], sqlite_where=given, postgresql_where=given)
    op.add_column("trials", sa.Column("attempt", sa.Integer(), nullable=True))
    op.add_column("trials", sa.Column("evidence", sa.JSON(), nullable=True))
    op.add_column("alarms", sa.Column("warning", sa.String(), nullable=True))
    op.add_column("alarms", sa.Column("warning_id", sa.Uuid(), nullable=True))
