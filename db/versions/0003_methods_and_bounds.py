"""Hold results of any method, let jobs refer to stored results, and record what takes up room."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    def flag(name: str, default: bool) -> sa.Column[bool]:
        value = sa.true() if default else sa.false()
        return sa.Column(name, sa.Boolean, nullable=False, server_default=value)

    op.add_column("results", sa.Column("method", sa.JSON))
    op.add_column("results", flag("evictable", False))
    op.add_column("computations", sa.Column("problem", sa.JSON))
    op.add_column("payloads", sa.Column("result_id", sa.String(32)))
    op.add_column("grids", flag("complete", True))
    for table in "computations", "grids":
        op.add_column(table, sa.Column("bytes", sa.BigInteger, nullable=False, server_default="0"))
    length = "coalesce(max(length(coalesce(result, request))), 0)"
    own = f"SELECT {length} FROM payloads WHERE computation_id = computations.id"
    op.execute(f"UPDATE computations SET bytes = ({own})")
