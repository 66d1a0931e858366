"""The tables as they are today. Each change needs a migration in db/versions."""

from datetime import UTC, datetime

import sqlalchemy as sa


class UtcDateTime(sa.TypeDecorator[datetime]):
    """A moment that comes back in UTC. SQLite alone would drop its time zone."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


metadata = sa.MetaData()

results = sa.Table(
    "results",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    *(sa.Column(name, sa.Integer, nullable=False) for name in ("items", "n", "categories")),
    *(
        sa.Column(name, sa.Double, nullable=False)
        for name in ("targeting", "person_sd", "item_spread", "threshold_gap")
    ),
    *(
        sa.Column(name, sa.String(16), nullable=False)
        for name in ("residuals", "extremes", "generator")
    ),
    *(
        sa.Column(name, sa.Integer, nullable=False)
        for name in ("min_pair_n", "replicates", "method_version")
    ),
    sa.Column("seed", sa.BigInteger, nullable=False),
    sa.Column("created_at", UtcDateTime, nullable=False),
    sa.Column("method", sa.JSON),  # the fields of Q3Method that have no column of their own
    sa.Column("evictable", sa.Boolean, nullable=False, server_default=sa.false()),
)
