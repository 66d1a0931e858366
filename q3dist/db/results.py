"""Stored results: distributions in Zarr, indexed by the database."""

import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Final

import numpy as np
import sqlalchemy as sa
import zarr
from zarr.storage import MemoryStore

from q3dist.db.database import Database
from q3dist.db.keys import ResultKey
from q3dist.db.tables import results
from q3dist.errors import InputError
from q3dist.grid import locations
from q3dist.grid.locations import Files, Location
from q3dist.home import home_folder
from q3dist.null.design import STATISTICS
from q3dist.null.distribution import NullDistribution, SparseCounts
from q3dist.version import METHOD_VERSION

FORMAT: Final = "q3dist null distribution"
FORMAT_VERSION: Final = 1


@dataclass(frozen=True)
class StoredResult:
    """A row of the results table."""

    id: str
    key: ResultKey
    created_at: datetime

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, **self.key.to_dict(), "created_at": self.created_at.isoformat()}


class ResultStore:
    """Saves and loads null distributions. Safe to share among threads and processes.

    Parameters
    ----------
    database
        An SQLAlchemy URL. By default `$Q3DIST_DATABASE`, or an SQLite file in the data folder.
    store
        A folder or fsspec URL. By default `$Q3DIST_STORE`, or a folder in the data folder.
    evictable
        What is saved may later be deleted to make room, as a service does.
    """

    def __init__(
        self, database: str | None = None, store: Location | None = None, *, evictable: bool = False
    ) -> None:
        self._evictable = evictable
        home = home_folder()
        sqlite = sa.URL.create("sqlite", database=str(home / "results.sqlite"))
        self.database = Database(database or os.environ.get("Q3DIST_DATABASE") or sqlite)
        self.location = os.fspath(store or os.environ.get("Q3DIST_STORE") or home / "results")
        self._store = locations.open_store(self.location, read_only=False)

    def close(self) -> None:
        self.database.close()

    def save(self, key: ResultKey, null: NullDistribution) -> None:
        """Write the distribution, then its row. Saving again repairs it or changes nothing."""
        if key.method_version != METHOD_VERSION:
            raise ValueError("New numbers cannot be stored under another version of the method.")
        with locations.reporting_access(self.location):
            locations.put_files(self._store, _to_files(key, null), f"{key.id}/")
        row = {"id": key.id, **key.to_dict(), "created_at": datetime.now(UTC)}
        row["method"] = {name: row.pop(name) for name in list(row) if name not in results.c}
        row["evictable"] = self._evictable
        # Another process may have saved the same numbers.
        with suppress(sa.exc.IntegrityError), self.database.write() as connection:
            connection.execute(results.insert().values(row))

    def load(self, key: ResultKey) -> NullDistribution | None:
        """The distribution, or None if it was never saved or its files are lost or damaged."""
        if self.find(key.id) is None:
            return None
        with locations.reporting_access(self.location):
            try:
                group = zarr.open_group(
                    self._store, path=key.id, mode="r", zarr_format=3, use_consolidated=False
                )
                samples = {
                    name: np.asarray(zarr.open_array(group.store_path / name, mode="r")[:])
                    for name in STATISTICS
                }
                attributes: dict[str, Any] = group.attrs.asdict()
                is_newer = attributes["format_version"] > FORMAT_VERSION
                sparse = SparseCounts() if is_newer else SparseCounts(**attributes["sparse"])
            except (FileNotFoundError, *locations.DAMAGE):
                return None
        if is_newer:
            raise InputError(
                f"The result {key.id} was saved by a newer q3dist. Upgrade to read it."
            )
        if any(np.isnan(sample).any() for sample in samples.values()):
            return None
        return NullDistribution(
            q3_max=samples["q3_max"],
            q3_star=samples["q3_star"],
            seed=key.seed,
            method=key.method,
            sparse=sparse,
            items=key.design.items,
            n=key.design.n,
            design=key.design,
        )

    def find(self, result_id: str) -> StoredResult | None:
        found = self._select(results.select().where(results.c.id == result_id))
        return found[0] if found else None

    def newest_first(self, *, limit: int | None = None) -> list[StoredResult]:
        return self._select(results.select().order_by(results.c.created_at.desc()).limit(limit))

    def delete(self, result_id: str) -> bool:
        """Remove a row, then its files. Return whether there was one."""
        with self.database.write() as connection:
            deleted = connection.execute(results.delete().where(results.c.id == result_id)).rowcount
        if deleted:
            self.delete_folder(result_id)
        return bool(deleted)

    def delete_folder(self, name: str) -> None:
        with locations.reporting_access(self.location):
            locations.delete_folder(self._store, name)

    def _select(self, query: sa.Select[Any]) -> list[StoredResult]:
        with self.database.read() as connection:
            rows = connection.execute(query).mappings().all()
        return [
            StoredResult(
                row["id"], ResultKey.from_dict({**row, **(row["method"] or {})}), row["created_at"]
            )
            for row in rows
        ]


def _to_files(key: ResultKey, null: NullDistribution) -> Files:
    files: Files = {}
    attributes = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        **key.to_dict(),
        "sparse": null.sparse.to_dict(),
    }
    group = zarr.create_group(MemoryStore(files), attributes=attributes)
    for name in STATISTICS:
        group.create_array(
            name,
            data=getattr(null, name),
            chunks=(key.replicates,),
            fill_value=np.nan,
            compressors=locations.CODECS,
            dimension_names=("replicate",),
        )
    return locations.consolidate(files)
