"""Alembic's entry point. `upgrade.py` passes a connection; `alembic -x url=URL` makes its own."""

from alembic import context
from sqlalchemy import Connection, create_engine

from pegwise.core.tables import Base
from pegwise.migrations.upgrade import is_product_table


def migrate(connection: Connection) -> None:
    context.configure(
        connection, target_metadata=Base.metadata, include_name=is_product_table, render_as_batch=True
    )
    with context.begin_transaction():
        context.run_migrations()


if "connection" in context.config.attributes:
    migrate(context.config.attributes["connection"])
else:
    with create_engine(context.get_x_argument(as_dictionary=True)["url"]).begin() as own:
        migrate(own)
