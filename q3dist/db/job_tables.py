"""The service's tables as they are today. Each change needs a migration in db/versions."""

import sqlalchemy as sa

from q3dist.db.tables import UtcDateTime, metadata

# Work to be done once, for however many jobs ask for it.
computations = sa.Table(
    "computations",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("key", sa.String(64), unique=True),  # null once new jobs may no longer join
    sa.Column("subject", sa.String(64), nullable=False),
    sa.Column("method_version", sa.Integer, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("status", sa.String(16), nullable=False, index=True),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("attempt_token", sa.String(32)),
    sa.Column("free_at", UtcDateTime, nullable=False),  # when a lease, a pause or the work ends
    sa.Column("created_at", UtcDateTime, nullable=False),
    sa.Column("progress", sa.JSON),
    sa.Column("error", sa.Text),
    sa.Column("bad_input", sa.Boolean),  # the request itself was the cause of the failure
    sa.Column("problem", sa.JSON),  # that error, with its settings and place
    sa.Column("bytes", sa.BigInteger, nullable=False, server_default="0"),  # of its payload
)

# Megabytes of JSON, apart from the rows that every heartbeat rewrites.
payloads = sa.Table(
    "payloads",
    metadata,
    sa.Column(
        "computation_id",
        sa.String(32),
        sa.ForeignKey("computations.id", ondelete="CASCADE"),
        primary_key=True,
    ),
    sa.Column("request", sa.Text),  # null once the computation has ended
    sa.Column("result", sa.Text),
    sa.Column("result_id", sa.String(32)),  # the stored result that has the replicates
)

# One requester's hold on a computation; none once cancelled.
jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("computation_id", sa.String(32), sa.ForeignKey("computations.id"), index=True),
    sa.Column("kind", sa.String(16), nullable=False),
    sa.Column("created_at", UtcDateTime, nullable=False),
    sa.Column("expires_at", UtcDateTime, index=True),
)

grids = sa.Table(
    "grids",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("method_version", sa.Integer, nullable=False),
    sa.Column("created_at", UtcDateTime, nullable=False),
    sa.Column("complete", sa.Boolean, nullable=False, server_default=sa.true()),
    sa.Column("bytes", sa.BigInteger, nullable=False, server_default="0"),
)
