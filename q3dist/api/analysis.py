"""`analyze`: a bootstrap fitted to the user's own responses."""

from collections.abc import Callable

from q3dist.diagnostics.analysis import analyze_responses
from q3dist.diagnostics.options import AnalysisOptions, Inference
from q3dist.diagnostics.result import Analysis
from q3dist.execution.mapper import Execution
from q3dist.explanations.labels import Background, Labels, columns_aside
from q3dist.method import Q3Method, Sampling
from q3dist.null.bootstrap import BootstrapRequest
from q3dist.null.pairs import Bootstrap
from q3dist.options import takes_options
from q3dist.responses.reader import Data, ReadOptions, read
from q3dist.responses.testlets import TestletSpec, resolve_testlets


@takes_options()
def analyze(
    data: Data,
    *,
    testlets: TestletSpec | None = None,
    group: Labels | None = None,
    person: Labels | None = None,
    method: Q3Method,
    inference: Inference,
    sampling: Sampling,
    execution: Execution,
    reading: ReadOptions,
    run_bootstrap: Callable[[BootstrapRequest], Bootstrap] | None = None,
) -> Analysis:
    """Find the locally dependent pairs and clusters of items.

    Fits the partial credit model, computes Yen's Q3, and compares it with data simulated from the
    fitted model (Christensen, Makransky & Horton, 2017). A pair is flagged only if neither stronger
    pairs, nor unequal discrimination, nor the group can explain it.

    Parameters
    ----------
    data
        A path, a DataFrame or an array, one person a row. NaN is missing.
    testlets
        Items that belong together, for the cluster test: ``{name: [items]}``, a two-column file,
        a block size, or patterns.
    group
        A column, or one label a row. Items may differ between these groups.
    person
        A column, or one label a row, that says which rows are the same person. By default, an ID
        column that repeats.
    **options
    run_bootstrap
        Runs the bootstrap of Q3 elsewhere. `Client` sets it.

    Raises
    ------
    InputError
        If the data or an option cannot be used, or no pair can be tested.
    """
    options = AnalysisOptions(method, sampling, inference)
    responses = read(data, reading, columns_aside(group=group, person=person))
    background = Background.of(responses, data, group, person)
    groups = None if testlets is None else resolve_testlets(testlets, responses)
    with execution.mapper() as map_blocks:
        return analyze_responses(responses, groups, options, map_blocks, run_bootstrap, background)
