"""SPSS and Stata files. Codes are read, not their labels; user-missing values are missing."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pyreadstat

from q3dist.errors import InputError
from q3dist.formats.cells import to_text
from q3dist.formats.columns import Column
from q3dist.formats.sources import Upload, check_shape
from q3dist.limits import MAX_PERSONS

MAX_VALUES = 50_000_000  # each is a Python object for a while
# The last two come from text in a wrong encoding, and from a date beyond the calendar.
_UNREADABLE = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError)


class Dataset:
    """The variables of an SPSS or Stata file."""

    def __init__(self, upload: Upload, program: str) -> None:
        self.name = upload.name
        read = pyreadstat.read_sav if program == "SPSS" else pyreadstat.read_dta
        options: dict[str, Any] = {"output_format": "dict"}
        try:
            _, about = read(io.BytesIO(upload.content), metadataonly=True, **options)
            width = max(about.number_columns or 0, 1)
            check_shape(self.name, about.number_rows or 0, width, MAX_VALUES)
            most = min(MAX_PERSONS, MAX_VALUES // width) + 1  # a file need not state its rows
            variables, about = read(io.BytesIO(upload.content), row_limit=most, **options)
        except _UNREADABLE as error:
            raise InputError(f"{self.name} cannot be read as {program} data: {error}") from error
        check_shape(self.name, about.number_rows or 0, width, MAX_VALUES)
        self.variables: dict[str, Any] = dict(variables)
        self._about = about

    def columns(self) -> list[Column]:
        """The variables, with their labels."""
        columns = []
        for name, values in self.variables.items():
            column = Column.of_values(values)
            labels = self._about.variable_value_labels.get(name, {}).items()
            columns.append(
                replace(
                    column,
                    label=to_text(self._about.column_names_to_labels.get(name)),
                    value_labels={float(x): text for x, text in labels if not isinstance(x, str)},
                )
            )
        return columns

    def rows(self) -> Iterator[list[Any]]:
        """The variables' names, then the cases."""
        yield list(self.variables)
        yield from map(list, zip(*self.variables.values(), strict=True))
