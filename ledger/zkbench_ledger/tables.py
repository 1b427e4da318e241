"""The tables. A change here needs a migration, and a new `database.SCHEMA`."""

from sqlalchemy import BigInteger, Text, UniqueConstraint
from sqlmodel import Field, SQLModel


class LeafRow(SQLModel, table=True):
    """A canonical leaf, and the signed checkpoint of the tree that ends with it."""

    __tablename__ = "leaves"

    position: int = Field(
        primary_key=True, sa_type=BigInteger, sa_column_kwargs={"autoincrement": False}
    )
    entry_id: str = Field(unique=True, sa_type=Text)
    leaf_hash: bytes
    checkpoint: str = Field(sa_type=Text)
    data: bytes


class NullifierRow(SQLModel, table=True):
    """A spent nullifier. The database itself refuses to hold one twice."""

    __tablename__ = "nullifiers"
    __table_args__ = (UniqueConstraint("nullifier"),)

    position: int = Field(primary_key=True, foreign_key="leaves.position", sa_type=BigInteger)
    nullifier: str = Field(sa_type=Text)


class CosignatureRow(SQLModel, table=True):
    """A witness's latest cosignature on the checkpoint that ends at that position."""

    __tablename__ = "cosignatures"
    __table_args__ = (UniqueConstraint("witness", "position"),)

    position: int = Field(primary_key=True, foreign_key="leaves.position", sa_type=BigInteger)
    witness: str = Field(primary_key=True, sa_type=Text)
    time: int = Field(sa_type=BigInteger)
    line: str = Field(sa_type=Text)
