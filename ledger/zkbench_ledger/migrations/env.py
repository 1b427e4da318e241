"""Alembic runs this inside the transaction that `database.migrate` hands it."""

from alembic import context

from zkbench_ledger.database import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
