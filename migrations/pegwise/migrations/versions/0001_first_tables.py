"""The first tables, with the owner, the simulated cell and five lightings."""

from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

LIGHT_KEYS = ("azimuth_deg", "elevation_deg", "intensity", "ambient", "color")
LIGHTINGS = {
    "Overhead": (0.0, 70.0, 0.7, 0.3, "#ffffff"),
    "Low side lamp": (90.0, 30.0, 0.9, 0.25, "#ffffff"),
    "Lamp behind": (180.0, 45.0, 0.8, 0.25, "#ffffff"),
    "Dim": (0.0, 70.0, 0.25, 0.12, "#ffffff"),
    "Warm": (-40.0, 60.0, 0.75, 0.3, "#ffc88c"),
}


def upgrade() -> None:
    cells = op.create_table(
        "cells",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_cells")),
    )
    lightings = op.create_table(
        "lightings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("name_key", sa.String(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lightings")),
        sa.UniqueConstraint("name_key", name=op.f("uq_lightings_name_key")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "photos",
        sa.Column("id", sa.String(), nullable=False),
        sa.Column("thumbnail", sa.String(), nullable=False),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_photos")),
    )
    users = op.create_table(
        "users",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("role", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_users")),
        sa.UniqueConstraint("name", name=op.f("uq_users_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "parts",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("name_key", sa.String(), nullable=False),
        sa.Column("spec", sa.JSON(), nullable=False),
        sa.Column("photo_id", sa.String(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["photo_id"], ["photos.id"], name=op.f("fk_parts_photo_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_parts")),
        sa.UniqueConstraint("name_key", name=op.f("uq_parts_name_key")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("cell_id", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["cell_id"], ["cells.id"], name=op.f("fk_workers_cell_id")),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_workers")),
        sa.UniqueConstraint("cell_id", name=op.f("uq_workers_cell_id")),
    )
    op.create_table(
        "credentials",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("digest", sa.String(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=True),
        sa.Column("worker_name", sa.String(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_credentials_user_id")),
        sa.ForeignKeyConstraint(["worker_name"], ["workers.name"], name=op.f("fk_credentials_worker_name")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_credentials")),
        sa.UniqueConstraint("digest", name=op.f("uq_credentials_digest")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "jobs",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("kind", sa.String(), nullable=False),
        sa.Column("skill", sa.String(), nullable=False),
        sa.Column("state", sa.String(), nullable=False),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("request", sa.JSON(), nullable=False),
        sa.Column("seed", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("cell_id", sa.String(), nullable=True),
        sa.Column("part_id", sa.Integer(), nullable=True),
        sa.Column("lighting_id", sa.Integer(), nullable=True),
        sa.Column("recipe_id", sa.Uuid(), nullable=True),
        sa.Column("demonstrations", sa.JSON(), nullable=False),
        sa.Column("worker_name", sa.String(), nullable=True),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("cancel_requested", sa.Boolean(), nullable=False),
        sa.Column("stage", sa.String(), nullable=False),
        sa.Column("fraction", sa.Double(), nullable=False),
        sa.Column("time_left_s", sa.Double(), nullable=True),
        sa.Column("message", sa.String(), nullable=True),
        sa.Column("trials", sa.Integer(), nullable=False),
        sa.Column("successes", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=True),
        sa.Column("ended_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["cell_id"], ["cells.id"], name=op.f("fk_jobs_cell_id")),
        sa.ForeignKeyConstraint(
            ["lighting_id"], ["lightings.id"], name=op.f("fk_jobs_lighting_id"), ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["part_id"], ["parts.id"], name=op.f("fk_jobs_part_id"), ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_jobs_user_id")),
        sa.ForeignKeyConstraint(["worker_name"], ["workers.name"], name=op.f("fk_jobs_worker_name")),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_jobs")),
        sa.UniqueConstraint("id", name=op.f("uq_jobs_id")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_part_id", "jobs", ["part_id"])
    op.create_index("ix_jobs_state", "jobs", ["state"])

    op.create_table(
        "job_files",
        sa.Column("job_id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("sha256", sa.String(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_job_files_job_id")),
        sa.PrimaryKeyConstraint("job_id", "name", name=op.f("pk_job_files")),
    )
    op.create_table(
        "job_logs",
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("job_id", sa.Uuid(), nullable=False),
        sa.Column("time", sa.DateTime(), nullable=False),
        sa.Column("text", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_job_logs_job_id")),
        sa.PrimaryKeyConstraint("number", name=op.f("pk_job_logs")),
        sa.UniqueConstraint("id", name=op.f("uq_job_logs_id")),
    )
    op.create_index("ix_job_logs_job_id", "job_logs", ["job_id"])

    op.create_table(
        "job_points",
        sa.Column("job_id", sa.Uuid(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("step", sa.Integer(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_job_points_job_id")),
        sa.PrimaryKeyConstraint("job_id", "name", "step", name=op.f("pk_job_points")),
    )
    op.create_table(
        "recipes",
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("job_id", sa.Uuid(), nullable=False),
        sa.Column("cell_id", sa.String(), nullable=False),
        sa.Column("part_id", sa.Integer(), nullable=False),
        sa.Column("lighting_id", sa.Integer(), nullable=False),
        sa.Column("skill", sa.String(), nullable=False),
        sa.Column("method", sa.String(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("status", sa.String(), nullable=False),
        sa.Column("parent_id", sa.Uuid(), nullable=True),
        sa.Column("sha256", sa.String(), nullable=False),
        sa.Column("card", sa.JSON(), nullable=False),
        sa.Column("report", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["cell_id"], ["cells.id"], name=op.f("fk_recipes_cell_id")),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_recipes_job_id")),
        sa.ForeignKeyConstraint(["lighting_id"], ["lightings.id"], name=op.f("fk_recipes_lighting_id")),
        sa.ForeignKeyConstraint(["parent_id"], ["recipes.id"], name=op.f("fk_recipes_parent_id")),
        sa.ForeignKeyConstraint(["part_id"], ["parts.id"], name=op.f("fk_recipes_part_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_recipes")),
    )
    op.create_index("ix_recipes_lighting_id", "recipes", ["lighting_id"])
    op.create_index("ix_recipes_part_id", "recipes", ["part_id"])

    op.create_table(
        "recipes_in_use",
        sa.Column("cell_id", sa.String(), nullable=False),
        sa.Column("part_id", sa.Integer(), nullable=False),
        sa.Column("lighting_id", sa.Integer(), nullable=False),
        sa.Column("skill", sa.String(), nullable=False),
        sa.Column("recipe_id", sa.Uuid(), nullable=False),
        sa.Column("since", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["cell_id"], ["cells.id"], name=op.f("fk_recipes_in_use_cell_id")),
        sa.ForeignKeyConstraint(
            ["lighting_id"], ["lightings.id"], name=op.f("fk_recipes_in_use_lighting_id")
        ),
        sa.ForeignKeyConstraint(["part_id"], ["parts.id"], name=op.f("fk_recipes_in_use_part_id")),
        sa.ForeignKeyConstraint(["recipe_id"], ["recipes.id"], name=op.f("fk_recipes_in_use_recipe_id")),
        sa.PrimaryKeyConstraint("cell_id", "part_id", "lighting_id", "skill", name=op.f("pk_recipes_in_use")),
        sa.UniqueConstraint("recipe_id", name=op.f("uq_recipes_in_use_recipe_id")),
    )
    op.create_table(
        "trials",
        sa.Column("serial", sa.Integer(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("job_id", sa.Uuid(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("skill", sa.String(), nullable=False),
        sa.Column("purpose", sa.String(), nullable=False),
        sa.Column("cell_id", sa.String(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("part_id", sa.Integer(), nullable=False),
        sa.Column("lighting_id", sa.Integer(), nullable=False),
        sa.Column("recipe_id", sa.Uuid(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("success", sa.Boolean(), nullable=False),
        sa.Column("claimed", sa.Boolean(), nullable=False),
        sa.Column("failure", sa.String(), nullable=True),
        sa.Column("cycle_s", sa.Double(), nullable=False),
        sa.Column("peak_force_n", sa.Double(), nullable=False),
        sa.Column("depth_mm", sa.Double(), nullable=True),
        sa.Column("start_offset_mm", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("recording", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(["cell_id"], ["cells.id"], name=op.f("fk_trials_cell_id")),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_trials_job_id")),
        sa.ForeignKeyConstraint(["lighting_id"], ["lightings.id"], name=op.f("fk_trials_lighting_id")),
        sa.ForeignKeyConstraint(["part_id"], ["parts.id"], name=op.f("fk_trials_part_id")),
        sa.ForeignKeyConstraint(["recipe_id"], ["recipes.id"], name=op.f("fk_trials_recipe_id")),
        sa.PrimaryKeyConstraint("serial", name=op.f("pk_trials")),
        sa.UniqueConstraint("id", name=op.f("uq_trials_id")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_trials_job_id", "trials", ["job_id"])
    op.create_index("ix_trials_place", "trials", ["part_id", "lighting_id", "serial"])
    op.create_index("ix_trials_recipe_id", "trials", ["recipe_id"])
    op.create_index(
        "ix_trials_results",
        "trials",
        [
            "simulated",
            "purpose",
            "part_id",
            "lighting_id",
            "skill",
            "success",
            "failure",
            "claimed",
            "cycle_s",
            "peak_force_n",
        ],
    )

    op.create_table(
        "demonstrations",
        sa.Column("serial", sa.Integer(), nullable=False),
        sa.Column("id", sa.Uuid(), nullable=False),
        sa.Column("job_id", sa.Uuid(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("cell_id", sa.String(), nullable=False),
        sa.Column("simulated", sa.Boolean(), nullable=False),
        sa.Column("part_id", sa.Integer(), nullable=False),
        sa.Column("lighting_id", sa.Integer(), nullable=False),
        sa.Column("by", sa.String(), nullable=False),
        sa.Column("sensors", sa.JSON(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("duration_s", sa.Double(), nullable=False),
        sa.Column("sideways_mm", sa.Double(), nullable=True),
        sa.Column("recording", sa.String(), nullable=False),
        sa.Column("kept", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["cell_id"], ["cells.id"], name=op.f("fk_demonstrations_cell_id")),
        sa.ForeignKeyConstraint(["job_id"], ["jobs.id"], name=op.f("fk_demonstrations_job_id")),
        sa.ForeignKeyConstraint(
            ["lighting_id"], ["lightings.id"], name=op.f("fk_demonstrations_lighting_id")
        ),
        sa.ForeignKeyConstraint(["part_id"], ["parts.id"], name=op.f("fk_demonstrations_part_id")),
        sa.PrimaryKeyConstraint("serial", name=op.f("pk_demonstrations")),
        sa.UniqueConstraint("id", name=op.f("uq_demonstrations_id")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_demonstrations_job_id", "demonstrations", ["job_id"])
    op.create_index("ix_demonstrations_place", "demonstrations", ["part_id", "lighting_id", "serial"])

    op.bulk_insert(users, [{"name": "Owner", "role": "admin"}])
    op.bulk_insert(cells, [{"id": "sim", "name": "Simulated cell", "simulated": True}])
    now = datetime.now(UTC).replace(tzinfo=None)
    for name, values in LIGHTINGS.items():
        spec = dict(zip(LIGHT_KEYS, values, strict=True))
        op.bulk_insert(lightings, [{"name": name, "name_key": name.lower(), "spec": spec, "created_at": now}])
