"""Bounds the room that a service's results and grids take in its store."""

from typing import Final

import sqlalchemy as sa

from q3dist.db.grids import forget_grid
from q3dist.db.job_tables import grids
from q3dist.db.results import ResultStore
from q3dist.db.tables import results

BYTES_A_REPLICATE: Final = 16
BYTES_A_RESULT: Final = 20_000  # five small files


def evict_oldest(store: ResultStore, max_bytes: int) -> None:
    """Delete the oldest that exceed the bound, but never the newest, nor a user's own results."""
    size = results.c.replicates * BYTES_A_REPLICATE + BYTES_A_RESULT
    kept = sa.union_all(
        sa.select(
            results.c.id, results.c.created_at, size.label("bytes"), sa.false().label("grid")
        ).where(results.c.evictable),
        sa.select(grids.c.id, grids.c.created_at, grids.c.bytes, sa.true()),
    ).subquery()
    with store.database.read() as connection:
        if (connection.scalar(sa.select(sa.func.sum(kept.c.bytes))) or 0) <= max_bytes:
            return
        newest, *others = connection.execute(kept.select().order_by(kept.c.created_at.desc()))
    total = newest.bytes
    for row in others:
        if (total := total + row.bytes) <= max_bytes:
            continue
        if row.grid:
            forget_grid(store.database, row.id)
            store.delete_folder(f"grids/{row.id}")
        else:
            store.delete(row.id)
