"""`compare_remedies`: merging or deleting dependent items, beside the original scale."""

import os
from dataclasses import replace

from q3dist.diagnostics.options import AnalysisOptions, Inference
from q3dist.errors import InputError, Setting, one_of, whole_number
from q3dist.execution.mapper import Execution
from q3dist.explanations.labels import Background, Labels, columns_aside
from q3dist.method import Q3Method, Sampling
from q3dist.options import takes_options
from q3dist.remedies.comparison import Examiner, compare_repairs
from q3dist.remedies.repairs import MOST_DELETIONS
from q3dist.remedies.result import RemedyComparison
from q3dist.report.saving import PathLike, check_file
from q3dist.responses.reader import Data, ReadOptions, read
from q3dist.responses.testlets import PairSpec, TestletSpec, resolve_pairs, resolve_testlets

_RASCH_MODELS = next(each.choices for each in Q3Method.options() if each.name == "model")


@takes_options(without=("confirm",))
def compare_remedies(
    data: Data,
    pairs: PairSpec | None = None,
    *,
    testlets: TestletSpec | None = None,
    group: Labels | None = None,
    person: Labels | None = None,
    max_deletions: int = 8,
    write: PathLike | None = None,
    model: str | int | None = None,
    overwrite: bool = False,
    rasch_model: str | None = None,
    method: Q3Method,
    inference: Inference,
    sampling: Sampling,
    execution: Execution,
    reading: ReadOptions,
) -> RemedyComparison:
    """Repair local dependence, and say which repair the evidence favours and at what cost.

    The models are the original scale, the scale with dependent items summed, and the ways to delete
    one item of every pair. Each gets item-restscore fit, Andersen's test, information, reliability
    and its own Q3 bootstrap (Christensen, Makransky & Horton, 2017, Table 3 and Figure 7).

    Parameters
    ----------
    data
        A path, a DataFrame or an array, one person a row. NaN is missing.
    pairs
        Items to merge: ``[("A1", "A2")]`` or ``"A1+A2,B1+B2+B3"``. With neither this nor
        `testlets`, the pairs that `analyze` flags are merged step by step, the strongest first.
    testlets
        Subtests to merge: ``{name: [items]}``, a two-column file, a block size, or patterns.
    group
        A column, or one label a row. Adds Andersen's test between these groups, and a pair that
        they explain is not repaired.
    person
        A column, or one label a row, that says which rows are the same person. By default, an ID
        column that repeats.
    max_deletions
        The most ways of deleting to fit: those that delete the fewest and worst-fitting items.
    write, model
        A .csv or .xlsx file for the repaired data; and the model to write, by name or by number
        from 1. By default it is the favoured one.
    overwrite
        Let `write` replace a file that q3dist did not write, or that has changed since.
    rasch_model
        "partial_credit" or "rating_scale", for Q3; by default the program's. `model` takes these
        two names too, as in `analyze`. Merged scales always use the partial credit model.
    **options

    Raises
    ------
    InputError
        If the data or an option cannot be used, or `write` would replace one of the user's files.
    """
    if rasch_model is None and isinstance(model, str) and model.lower() in _RASCH_MODELS:
        rasch_model, model = model, None
    if rasch_model is not None:
        method = replace(method, model=one_of("rasch_model", rasch_model, _RASCH_MODELS))
    max_deletions = whole_number("max_deletions", max_deletions, 0, MOST_DELETIONS)
    if model is not None and write is None:
        raise InputError(
            Setting("model"), " chooses the data to save, and needs ", Setting("write"), "."
        )
    responses = read(data, reading, columns_aside(group=group, person=person))
    sources = responses.path, *responses.further_paths, testlets
    inputs = [source for source in sources if isinstance(source, str | os.PathLike)]
    if write is not None:
        check_file(write, [".csv", ".xlsx"], inputs, overwrite=overwrite)
    options = AnalysisOptions(method.for_data(responses.model), sampling, inference)
    background = Background.of(responses, data, group, person)
    item_sets = None if pairs is None else resolve_pairs(pairs, responses)
    subtests = {} if testlets is None else resolve_testlets(testlets, responses)
    with execution.mapper() as map_blocks:
        examiner = Examiner(responses, background, options, map_blocks)
        result = compare_repairs(examiner, item_sets, subtests, max_deletions)
    if write is None:
        return result
    from q3dist.report.export import write_tables

    write_tables(write, {"data": result.repaired_file(model)}, inputs, overwrite=overwrite)
    return replace(result, written=(result.model(model).name, os.fspath(write)))
