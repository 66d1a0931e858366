"""From a table to responses: decode the answers, choose the items, check them and score them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike

import numpy as np

from q3dist.arrays import Flags, Ints
from q3dist.errors import InputError, Setting
from q3dist.formats.cells import to_word
from q3dist.formats.columns import TEXT, Column
from q3dist.formats.sources import path_of
from q3dist.formats.tables import Table
from q3dist.responses import checks, notes
from q3dist.responses.choosing import Choice, choose, repeated_ids, spacers
from q3dist.responses.coherence import check_linked, find_reversed
from q3dist.responses.keys import apply_key, find_key
from q3dist.responses.model import Responses
from q3dist.responses.options import Missing, ReadOptions, parse_codes, parse_labels, parse_rescore
from q3dist.responses.points import count_steps
from q3dist.responses.scoring import define_items, score
from q3dist.responses.screening import identifies
from q3dist.responses.selection import Names
from q3dist.responses.shapes import check_frequencies, check_long, check_transposed
from q3dist.responses.text_answers import check_text_answers, with_labels, with_stated_codes

Aside = Mapping[str, str | None]  # by option, the column that it names


@dataclass(frozen=True)
class Decoded:
    """The chosen columns, whose answers are now numbers; and all columns as they were written."""

    choice: Choice
    as_written: list[Column]
    missing: Missing
    rescore: dict[int, tuple[int, ...]]


def decode(table: Table, data: object, options: ReadOptions, aside: Aside) -> Decoded:
    """Turn the answers into numbers, and give each column its role. `table` stays as it is."""
    table, key = find_key(table.copy(), options.key, data)
    names = Names([name or f"column {at}" for at, name in enumerate(table.names, start=1)])
    for option, name in aside.items():
        table.aside |= set() if name is None else set(names.select([name], option))
    stated = _stated_items(table, names, options)
    if options.long is None and not table.is_scored and (stated is None or len(stated) < 3):
        check_long(table)
    if stated is None and key is None:
        check_transposed(table)
        check_frequencies(table)
    barred = table.aside | spacers(table)
    candidates = stated or [
        i for i in range(len(table.columns)) if i not in barred and not identifies(table, i)
    ]
    as_written, missing = list(table.columns), Missing.parse(options.missing)
    scales = parse_labels(options.labels)
    for position in candidates:
        column = table.columns[position]
        column = column if key or scales else with_stated_codes(column)
        table.columns[position] = with_labels(missing.blank(column), scales)
    _blank_dashes(table, candidates, key is not None)
    if key:
        apply_key(table, key, candidates, missing, options.blanks)
    elif scales and not any(column.coding for column in table.columns):
        check_text_answers(table, candidates, missing, True)
        raise InputError(f"No column of {table.source} has the answers in ", Setting("labels"), ".")
    check_text_answers(table, candidates, missing, stated is not None)
    declared = {
        i: x for i, x in parse_codes(options.codes, names).items() if not table.columns[i].coding
    }
    rescore = parse_rescore(options.rescore, names)
    count_steps(
        table, [i for i in candidates if not (i in declared or i in rescore or table.is_scored)]
    )
    return Decoded(choose(table, stated, declared), as_written, missing, rescore)


def _stated_items(table: Table, names: Names, options: ReadOptions) -> list[int] | None:
    if options.items is None and not (table.is_array or table.is_scored):
        return None
    chosen = (
        range(len(table.names)) if options.items is None else names.select(options.items, "items")
    )
    barred = table.aside | spacers(table)
    return [position for position in dict.fromkeys(chosen) if position not in barred]


def _dashes(column: Column) -> Flags:
    is_text = (column.numbers == TEXT) & (len(column.cells) < 200)
    return np.array(
        [bool(x) and to_word(column.cells[i]) in ("-", "\u2013") for i, x in enumerate(is_text)]
    )


def _blank_dashes(table: Table, candidates: Sequence[int], has_key: bool) -> None:
    """A dash is no answer, as in Moodle, unless it could be a spreadsheet's way to show 0."""
    columns = {i: table.columns[i] for i in candidates if table.columns[i].is_few_valued}
    dashed = {i: _dashes(x) for i, x in columns.items() if x.n_text and (has_key or len(x.codes))}
    dashed = {position: cells for position, cells in dashed.items() if cells.any()}
    if dashed and (has_key or any(0 in columns[position].codes for position in dashed)):
        n_cells = sum(columns[position].count(cells) for position, cells in dashed.items())
        table.notes.append(f"A dash is read as no answer ({n_cells:,} in all).")
        for position, cells in dashed.items():
            numbers = np.where(cells, np.nan, columns[position].numbers)
            table.columns[position] = replace(columns[position], numbers=numbers)


def to_responses(decoded: Decoded, data: object, options: ReadOptions) -> Responses:
    """Check the choice, and score it."""
    choice, missing, as_written = decoded.choice, decoded.missing, decoded.as_written
    table, kept = choice.table, choice.kept
    checks.check_names(choice)
    checks.check_columns(choice)
    checks.check_cells(choice, missing)
    checks.check_count(choice)
    checks.check_codes(choice, missing, set(decoded.rescore))

    reverse = _to_reverse(choice, options)
    items = define_items(choice, reverse, decoded.rescore)
    names = tuple(item.name for item in items)
    coded = [missing.marks(with_stated_codes(as_written[i])) for i in choice.listed]
    by_position = dict(zip(choice.listed, coded, strict=True))
    blanks = [np.isnan(table.columns[i].numbers) & ~by_position[i] for i in kept]
    scores, answered = score(items, blanks if options.blanks == "wrong" else None)
    check_linked(scores, names)

    rows, other_names = np.flatnonzero(answered), choice.other_names()
    other_columns = {
        name: as_written[position].take(rows) for position, name in other_names.items()
    }
    id_column, identities = _identities(choice, other_columns, rows)
    against = [kept[item] for item in find_reversed(scores).tolist()]
    n_coded = sum(as_written[position].count(cells) for position, cells in by_position.items())
    return Responses(
        scores=scores,
        items=names,
        max_scores=np.array([item.max_score for item in items], dtype=np.int64),
        rows=identities,
        notes=(
            *table.notes,
            *notes.on_columns(choice),
            *notes.on_empty_rows(table, np.flatnonzero(~answered)),
            *notes.on_missing(missing, n_coded),
            *notes.on_decoding(items, options.blanks),
            *notes.on_recoding(items),
        ),
        warnings=(
            *table.warnings,
            *notes.on_unusual_items(choice),
            *notes.on_gaps(choice, items),
            *notes.on_direction(table, against, reverse),
        ),
        source=table.source,
        lowest_codes=tuple(item.low for item in items),
        reversed_items=tuple(item.name for item in items if item.is_reversed),
        unused_codes={x.name: tuple(unused) for x in items if (unused := x.unused_codes())},
        listed_items=tuple(map(choice.name, choice.listed)),
        left_out={name: choice.findings[position].reason for position, name in other_names.items()},
        n_empty_rows=len(answered) - len(rows),
        id_column=id_column,
        other_columns=other_columns,
        path=path_of(data).resolve() if isinstance(data, str | PathLike) else None,
        further_paths=tuple(table.paths),
        item_labels={x.name: x.column.label for x in items if x.column.label not in ("", x.name)},
        repeated_ids={other_names[i]: n for i, n in repeated_ids(choice, rows).items()},
        model=table.model,
    )


def _to_reverse(choice: Choice, options: ReadOptions) -> set[int]:
    if options.reverse is None:
        return set()
    names = Names(list(map(choice.name, range(len(choice.findings)))))
    positions = set(names.select(options.reverse, "reverse")) - spacers(choice.table)
    # Of two columns with one name, the item is meant.
    taken = {choice.name(position) for position in positions.intersection(choice.listed)}
    if strangers := sorted(
        position for position in positions if choice.name(position) not in taken
    ):
        raise InputError(Setting("reverse"), f" takes items, but {choice.describe(strangers[0])}.")
    return positions.intersection(choice.listed)


def _identities(
    choice: Choice, others: dict[str, Column], rows: Ints
) -> tuple[str | None, Sequence[object]]:
    """The ID column that tells all persons apart, or else the rows' own labels."""
    table, names = choice.table, choice.other_names()
    ids = [position for position in names if choice.findings[position].role == "id"]
    for position in sorted(ids, key=lambda i: "row index" in choice.findings[i].reason):
        column = others[names[position]]
        if column.n_filled == len(rows) and column.all_differ:
            return names[position], column.labels()
    if len(rows) == len(table.row_labels):
        return None, table.row_labels
    return None, [table.row_labels[row] for row in rows.tolist()]
