"""Stored results as a local lookup uses them: to save time, and never to lose an answer."""

import logging
import os
from collections.abc import Callable
from typing import TypeVar

from q3dist.db.keys import ResultKey
from q3dist.db.results import ResultStore
from q3dist.execution.errors import Unavailable
from q3dist.grid.locations import Location
from q3dist.null.distribution import NullDistribution

Found = TypeVar("Found")


class ResultCache:
    """A `ResultStore` that only warns if the data folder is damaged, full or read-only.

    A database or store that the user has named must work.
    """

    def __init__(self, database: str | None = None, store: Location | None = None) -> None:
        named = database, store, os.environ.get("Q3DIST_DATABASE"), os.environ.get("Q3DIST_STORE")
        self._must_work, self._has_warned = any(named), False
        self._results = self._try(lambda: ResultStore(database, store))

    def close(self) -> None:
        if self._results:
            self._results.close()

    def load(self, key: ResultKey) -> NullDistribution | None:
        return self._try(lambda: self._results.load(key) if self._results else None)

    def save(self, key: ResultKey, null: NullDistribution) -> None:
        self._try(lambda: self._results.save(key, null) if self._results else None)

    def _try(self, use: Callable[[], Found]) -> Found | None:
        try:
            return use()
        except Unavailable as error:
            if self._must_work:
                raise
            if not self._has_warned:
                self._has_warned = True
                logging.getLogger("q3dist").warning("%s The answer will not be stored.", error)
            return None
