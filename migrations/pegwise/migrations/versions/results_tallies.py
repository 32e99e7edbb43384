"""Tallies and notes of trials, retention, and the moves and origins of recipes."""

from datetime import UTC
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "results"
down_revision = "accounts"

SERIES = ["part_id", "lighting_id", "skill", "simulated", "purpose"]
SUMS = ["trials", "claimed", "cycle_s", "force_n", "peak_force_n", "first_serial", "last_serial"]


def _columns(kind: type[sa.types.TypeEngine[Any]], *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def upgrade() -> None:
    _recipes()
    _trials()
    _tallies()
    op.create_table(
        "trial_notes",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("trial_serial", sa.Integer, sa.ForeignKey("trials.serial"), nullable=False, index=True),
        *_columns(sa.DateTime, "time"),
        *_columns(sa.String, "by", "text"),
        sa.Column("outcome", sa.String),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "retention", sa.Column("id", sa.Integer, primary_key=True), *_columns(sa.Double, "limit_gb")
    )


def _recipes() -> None:
    with op.batch_alter_table("recipes") as recipes:
        recipes.alter_column("job_id", nullable=True)
        recipes.add_column(sa.Column("origin", sa.JSON))
    op.create_table(
        "recipe_moves",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("recipe_id", sa.Uuid, sa.ForeignKey("recipes.id"), nullable=False, index=True),
        *_columns(sa.DateTime, "time"),
        sa.Column("by", sa.String),
        sqlite_autoincrement=True,
    )
    op.execute("INSERT INTO recipe_moves (recipe_id, time) SELECT recipe_id, since FROM recipes_in_use")


def _trials() -> None:
    op.drop_index("ix_trials_results", "trials")
    op.drop_index("ix_trials_recipe_id", "trials")
    op.add_column("trials", sa.Column("hour", sa.Integer, nullable=False, server_default="0"))
    op.add_column("trials", sa.Column("recording_bytes", sa.BigInteger))
    op.add_column("trials", sa.Column("first_outcome", sa.String))
    trials = sa.table("trials", sa.column("serial"), sa.column("started_at", sa.DateTime), sa.column("hour"))
    for serial, started_at in op.get_bind().execute(sa.select(trials.c.serial, trials.c.started_at)).all():
        local = started_at.replace(tzinfo=UTC).astimezone()
        op.execute(trials.update().filter_by(serial=serial).values(hour=24 * local.toordinal() + local.hour))
    op.create_index("ix_trials_series", "trials", [*SERIES, "serial"])
    op.create_index("ix_trials_verdict", "trials", [*SERIES, "success", "serial"])
    op.create_index("ix_trials_recipe", "trials", ["recipe_id", "purpose", "serial"])
    recorded = sa.text("recording IS NOT NULL")
    op.create_index(
        "ix_trials_recorded", "trials", ["recording"], sqlite_where=recorded, postgresql_where=recorded
    )


def _tallies() -> None:
    op.create_table(
        "tallies",
        sa.Column("recipe_id", sa.Uuid, sa.ForeignKey("recipes.id"), primary_key=True),
        sa.Column("hour", sa.Integer, primary_key=True),
        sa.Column("outcome", sa.String, primary_key=True),
        *_columns(sa.Boolean, "simulated"),
        *_columns(sa.String, "cell_id", "skill"),
        *_columns(sa.Integer, "part_id", "lighting_id", "trials", "claimed", "first_serial", "last_serial"),
        *_columns(sa.Double, "cycle_s", "force_n", "peak_force_n"),
    )
    keys = ["simulated", "part_id", "lighting_id", "skill", "outcome", "hour", "recipe_id", "cell_id"]
    op.create_index("ix_tallies_sums", "tallies", [*keys, *SUMS])
    shared = ", ".join(key for key in keys if key != "outcome")
    op.execute(
        f"INSERT INTO tallies ({shared}, outcome, {', '.join(SUMS)}) "
        f"SELECT {shared}, coalesce(failure, 'seated'), count(*), sum(CAST(claimed AS INTEGER)), "
        "sum(cycle_s), sum(peak_force_n), max(peak_force_n), min(serial), max(serial) "
        f"FROM trials WHERE purpose = 'production' GROUP BY {shared}, failure"
    )
