"""Long format: one response a row."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from q3dist.arrays import Ints
from q3dist.errors import Doubt, InputError, Place, Setting
from q3dist.formats.cells import to_text
from q3dist.formats.columns import Column
from q3dist.formats.sources import check_shape
from q3dist.formats.tables import Table
from q3dist.limits import MAX_ITEMS, MIN_ITEMS

_MOST_COLUMNS = 100  # a wider table is not searched for the long format
_RESPONSE = re.compile(r"resp|score|value|answer|correct|rating", re.IGNORECASE)
_GLANCE = 20_000  # so many rows refute most guesses about a large table


def widen(table: Table, positions: Sequence[int]) -> Table:
    """One person a row. `positions` are those of the person's columns, the item and the response.

    Another column is kept if it has one value for each person.
    """
    *keys, item, response = positions
    for position in (*keys, item):
        column = table.columns[position]
        if column.n_filled < len(column.index):
            is_blank = np.array([not to_text(cell) for cell in column.cells])[column.index]
            if (lost := is_blank & ~np.isnan(table.columns[response].values())).any():
                place = table.place(int(lost.argmax()), table.names[position])
                raise InputError(f"{table.source}, {place}: the cell is empty.", place=place)
            table = table.take(np.flatnonzero(~is_blank))
    persons, first = _in_order(_joined([_unpadded(table.columns[position]) for position in keys]))
    items, names = _items(table.columns[item], persons)
    check_shape(table.source, len(first), len(names))
    answers = table.columns[response]
    absent = len(answers.cells)
    grid = np.full(len(names) * len(first), absent, dtype=np.min_scalar_type(absent))
    places = items * len(first) + persons
    grid[places] = answers.index
    if np.count_nonzero(grid != absent) < len(places):
        raise _repeated(table, positions, places)
    cells, numbers = [*answers.cells, ""], np.append(answers.numbers, np.nan)
    answers = replace(answers, cells=cells, numbers=numbers, label="")
    kept = [
        position
        for position, column in enumerate(table.columns)
        if position in keys or (position not in positions and _is_fixed(column, persons, first))
    ]
    person = " and ".join(table.names[position] for position in keys)
    return replace(
        table,
        names=[table.names[position] for position in kept] + names,
        columns=[table.columns[position].take(first) for position in kept]
        + [replace(answers, index=index) for index in grid.reshape(len(names), -1)],
        row_labels=[table.row_labels[row] for row in first.tolist()],
        has_header=True,
        is_array=False,
        aside=set(range(len(kept))),
        id_column=kept.index(keys[0]),
        notes=[
            *table.notes,
            f"Read {len(places):,} rows as one response each: {person} is the person, "
            f"{table.names[item]} the item and {table.names[response]} the answer.",
        ],
    )


def _unpadded(column: Column) -> Column:
    """An ID with a blank after it is the same person's."""
    if not column.n_text or " " not in "".join(map(str, column.cells)):
        return column
    texts = Column.of_values([str(cell).strip() for cell in column.cells])
    return replace(texts, index=texts.index[column.index])


def _joined(columns: Sequence[Column]) -> Ints:
    """A number for each combination of the columns' cells."""
    numbers = columns[0].index.astype(np.int64)
    for column in columns[1:]:
        numbers = numbers * len(column.cells) + column.index
        if numbers.max() > 4 * len(numbers):
            numbers = np.unique(numbers, return_inverse=True)[1]
    return numbers


def _in_order(numbers: Ints) -> tuple[Ints, Ints]:
    """The numbers counted from 0 in order of appearance, and the row where each first appears."""
    first = np.full(numbers.max(initial=0) + 1, len(numbers))
    np.minimum.at(first, numbers, np.arange(len(numbers)))
    order = np.argsort(first)
    return np.argsort(order).take(numbers), first[order][: np.count_nonzero(first < len(numbers))]


def _items(column: Column, persons: Ints) -> tuple[Ints, list[str]]:
    """Each row's item, and the names: in the fullest person's order, but q2 before q10."""
    cells = map(column.value_labels.get, column.numbers.tolist(), column.cells)
    texts = [" ".join(to_text(cell).split()) for cell in cells]
    fullest = column.index[persons == np.bincount(persons, minlength=1).argmax()]
    names = list(dict.fromkeys(texts[i] for i in [*fullest, *np.flatnonzero(column.counts)]))
    parts = {name: re.split(r"(\d{1,18})", name) for name in names}
    stems = {stem: i for i, stem in enumerate(dict.fromkeys(x[0] for x in parts.values()))}
    names.sort(key=lambda name: (stems[parts[name][0]], [*map(int, parts[name][1::2])]))
    place = {name: position for position, name in enumerate(names)}
    return np.array([place.get(text, 0) for text in texts]).take(column.index), names


def _is_fixed(column: Column, groups: Ints, first: Ints) -> bool:
    """Whether the column has one value in each group."""
    own = column.index[first]
    return all(
        np.array_equal(own.take(groups[rows]), column.index[rows])
        for rows in (slice(_GLANCE), slice(None))
    )


def _tell_apart(columns: Sequence[Column], share: float = 1.0) -> bool:
    """Whether this share of the rows differ in these columns."""
    numbers = _joined(columns)
    return all(len(np.unique(x)) >= share * len(x) for x in (numbers[:_GLANCE], numbers))


def _repeated(table: Table, positions: Sequence[int], places: Ints) -> InputError:
    order = np.argsort(places, kind="stable")
    at = int((np.diff(places[order]) == 0).argmax())
    first, second = (table.row_labels[row] for row in order[at : at + 2].tolist())
    fault = f"{table.source} has the same person and item in rows {first} and {second}."
    *keys, item, response = positions
    known = [table.columns[position] for position in (*keys, item)]
    for position, column in enumerate(table.columns):
        if position not in positions and column.is_few_valued and _tell_apart([*known, column]):
            names = [table.names[i] for i in (*keys, position, item, response)]
            fault += f" The column {table.names[position]} tells such rows apart."
            return Doubt(fault, fix=[Setting("long", names)], place=Place(second))
    return InputError(f"{fault} Keep one of them.", place=Place(second))


def find_long(table: Table) -> list[int] | None:
    """The positions that `widen` needs, if the table has one response a row."""
    columns, n_rows = table.columns, len(table.row_labels)
    if not 3 <= len(columns) <= _MOST_COLUMNS:
        return None
    persons = [i for i, x in enumerate(columns) if 5 <= x.n_distinct <= n_rows / (MIN_ITEMS - 0.5)]
    for person in sorted(persons, key=lambda i: -columns[i].n_distinct)[:3]:
        if columns[person].n_distinct * MAX_ITEMS < n_rows or columns[person].has_fractions:
            continue
        glance = [column.take(slice(_GLANCE)) for column in columns]
        if _n_varying(glance, person) <= 6 and (found := _item_and_response(table, person)):
            return [person, *found]
    return None


def _n_varying(columns: list[Column], person: int) -> int:
    groups = _in_order(_joined([columns[person]]))
    return sum(column.is_few_valued and not _is_fixed(column, *groups) for column in columns)


def _item_and_response(table: Table, person: int) -> list[int] | None:
    columns = table.columns
    groups = _in_order(_joined([columns[person]]))
    varying = [i for i, column in enumerate(columns) if not _is_fixed(column, *groups)]
    few = [i for i in varying if columns[i].is_few_valued]
    # An item's name comes back for many persons; a response time does not.
    most = min(MAX_ITEMS, len(table.row_labels) // 5)
    named = [i for i in varying if MIN_ITEMS <= columns[i].n_distinct <= most]
    named.sort(key=lambda i: ("item" not in table.names[i].lower(), not columns[i].n_text))
    for occasion in [[], *([i] for i in few)]:
        keys = [columns[i] for i in (person, *occasion)]
        share = 1.0 if occasion else 0.95
        if not (items := [i for i in named if _tell_apart([*keys, columns[i]], share)]):
            continue
        # In a small table, a few answers can tell the rows of a "person" apart by chance.
        possible = math.prod(column.n_distinct for column in (*keys, columns[items[0]]))
        if len(table.row_labels) < min(max(0.6 * possible, 30), 1_000):
            continue
        by_item = _in_order(_joined([columns[items[0]]]))
        left = [i for i in few if i not in items + occasion and not _is_fixed(columns[i], *by_item)]
        if not 0 < len(left) < MIN_ITEMS:
            return None
        response = max(
            left, key=lambda i: (bool(_RESPONSE.search(table.names[i])), not columns[i].n_text, i)
        )
        return [*occasion, items[0], response]
    return None
