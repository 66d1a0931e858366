"""The list of the grids that a service's jobs have begun or built."""

from contextlib import suppress
from datetime import UTC, datetime

import sqlalchemy as sa

from q3dist.db.database import Database
from q3dist.db.job_tables import grids
from q3dist.version import METHOD_VERSION


def record_grid(database: Database, grid_id: str, size: int, *, complete: bool) -> None:
    """List a grid of about `size` bytes before it is begun, and again once all of it is stored."""
    state = {"bytes": size, "complete": complete, "created_at": datetime.now(UTC)}
    with suppress(sa.exc.IntegrityError), database.write() as connection:
        connection.execute(grids.delete().where(grids.c.id == grid_id, ~grids.c.complete))
        connection.execute(
            grids.insert().values(id=grid_id, method_version=METHOD_VERSION, **state)
        )


def forget_grid(database: Database, grid_id: str) -> None:
    with database.write() as connection:
        connection.execute(grids.delete().where(grids.c.id == grid_id))


def complete_grids(database: Database) -> list[str]:
    """Oldest first, so that a new grid never changes an answer that an older one gives."""
    usable = sa.select(grids.c.id).where(grids.c.complete, grids.c.method_version <= METHOD_VERSION)
    with database.read() as connection:
        return list(connection.scalars(usable.order_by(grids.c.created_at, grids.c.id)))
