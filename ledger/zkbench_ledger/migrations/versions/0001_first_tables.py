"""Leaves, nullifiers and cosignatures."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "leaves",
        sa.Column("position", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("entry_id", sa.Text, nullable=False, unique=True),
        sa.Column("leaf_hash", sa.LargeBinary, nullable=False),
        sa.Column("checkpoint", sa.Text, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "nullifiers",
        sa.Column("position", sa.BigInteger, sa.ForeignKey("leaves.position"), primary_key=True),
        sa.Column("nullifier", sa.Text, nullable=False, unique=True),
    )
    op.create_table(
        "cosignatures",
        sa.Column("position", sa.BigInteger, sa.ForeignKey("leaves.position"), primary_key=True),
        sa.Column("witness", sa.Text, primary_key=True),
        sa.Column("time", sa.BigInteger, nullable=False),
        sa.Column("line", sa.Text, nullable=False),
        sa.UniqueConstraint("witness", "position"),
    )
