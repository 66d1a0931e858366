"""`compare_remedies`: deleting or merging dependent items, beside the original scale."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from q3dist.diagnostics.options import AnalysisOptions, Inference
from q3dist.errors import InputError, Setting, whole_number
from q3dist.execution.mapper import Execution
from q3dist.formats.cells import to_number
from q3dist.method import Q3Method, Sampling
from q3dist.options import takes_options
from q3dist.remedies.andersen import Split
from q3dist.remedies.comparison import compare_repairs
from q3dist.remedies.repairs import MOST_DELETIONS
from q3dist.remedies.result import RemedyComparison
from q3dist.report.saving import PathLike, check_file
from q3dist.responses.model import Responses
from q3dist.responses.reader import Data, ReadOptions, inspect_columns, read
from q3dist.responses.selection import Names
from q3dist.responses.testlets import PairSpec, resolve_pairs

Group: TypeAlias = str | Iterable[object]


@takes_options(without=("confirm",))
def compare_remedies(
    data: Data,
    pairs: PairSpec | None = None,
    *,
    group: Group | None = None,
    max_deletions: int = 8,
    write: PathLike | None = None,
    model: str | int | None = None,
    method: Q3Method,
    inference: Inference,
    sampling: Sampling,
    execution: Execution,
    reading: ReadOptions,
) -> RemedyComparison:
    """Compare the ways to repair local dependence, and say which the evidence favours.

    The models are the original scale, each way to delete one item of every pair, and the scale with
    the pairs summed. Each gets item-restscore fit, Andersen's test, test information, reliability
    and its own Q3 bootstrap (Christensen, Makransky & Horton, 2017, Table 3 and Figure 7).

    Parameters
    ----------
    data
        A path, a DataFrame or an array, one person a row. NaN is missing.
    pairs
        ``[("A1", "A2")]`` or ``"A1+A2,B1+B2"``. By default, the pairs that `analyze` confirms.
    group
        The groups of Andersen's test: a column's name, or one label a row. By default the
        persons are split at the median score.
    max_deletions
        The most deletion variants to fit: those that delete the fewest and worst-fitting items.
    write, model
        A .csv or .xlsx file for the repaired data; and the model to write, by name or by number
        from 1. By default it is the favoured one.
    **options

    Raises
    ------
    InputError
        If the data or an option cannot be used, or `write` is the input file.
    """
    options = AnalysisOptions(method, sampling, inference)
    max_deletions = whole_number("max_deletions", max_deletions, 0, MOST_DELETIONS)
    if model is not None and write is None:
        raise InputError(
            Setting("model"), " chooses the data to save, and needs ", Setting("write")
        )
    if write is not None:
        source = data if isinstance(data, str | os.PathLike) else getattr(data, "path", None)
        inputs = [source] if isinstance(source, str | os.PathLike) else []
        check_file(write, [".csv", ".xlsx"], inputs)
    if isinstance(group, str):
        reading = _without_column(data, group, reading)
    responses = read(data, reading)
    positions = None if pairs is None else resolve_pairs(pairs, responses)
    split = None if group is None else _split(group, data, responses)
    with execution.mapper() as map_blocks:
        result = compare_repairs(responses, positions, split, max_deletions, options, map_blocks)
    return result if write is None else _write(result, write, model)


def _without_column(data: Data, group: str, reading: ReadOptions) -> ReadOptions:
    """The reading options, changed if need be so that the grouping column is not an item."""
    if isinstance(data, Responses):
        return reading
    columns = inspect_columns(data, reading)
    grouping = [columns[at] for at in Names([each.name for each in columns]).named(group)]
    others = [each for each in columns if each not in grouping]
    could_be_item = any(each.is_item or each.needs_decision for each in grouping)
    if not could_be_item or any(each.needs_decision for each in others):
        return reading
    return replace(reading, items=[each.name for each in others if each.is_item])


def _split(group: Group, data: Any, responses: Responses) -> Split:
    if isinstance(group, str):
        return Split.of_labels(group, responses.column(group))
    if not isinstance(group, Iterable):
        raise InputError(Setting("group"), f" takes a column's name or labels, not {group!r}.")
    is_frame = hasattr(data, "iloc")
    if is_frame and hasattr(group, "iloc") and not data.index.equals(group.index):  # type: ignore[attr-defined]
        raise InputError("group and the data differ in their index. Align them first.")
    # As in a column: NaN and NA are missing, and 1.0 is 1.
    labels = [label if (number := to_number(label)) is None else number for label in group]
    if len(labels) == len(responses.scores) + responses.n_empty_rows > len(responses.scores):
        if is_frame and data.index.is_unique and responses.id_column is None:
            labels = [labels[at] for at in data.index.get_indexer(responses.rows)]
        elif isinstance(data, np.ndarray | list):
            labels = [labels[at] for at in np.array(responses.rows)]
    if len(labels) != len(responses.scores):
        raise InputError(
            f"group has {len(labels):,} labels, but {len(responses.scores):,} persons have "
            "answers. Add it to the data as a column, and give its name."
        )
    return Split.of_labels("group", labels)


def _write(result: RemedyComparison, path: PathLike, model: str | int | None) -> RemedyComparison:
    from q3dist.remedies.repaired_data import with_identities
    from q3dist.report.export import write_tables

    write_tables(path, {"data": with_identities(result.repaired(model), result.responses)})
    return replace(result, written=(result.model(model).name, os.fspath(path)))
