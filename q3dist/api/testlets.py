"""`fit_testlets`: the Rasch testlet model beside the residual correlations."""

from collections.abc import Callable

from q3dist.arrays import Ints
from q3dist.diagnostics.analysis import analyze_responses
from q3dist.diagnostics.options import AnalysisOptions, Inference
from q3dist.execution.mapper import Execution
from q3dist.explanations.labels import Background, Labels, columns_aside
from q3dist.method import Q3Method, Sampling
from q3dist.null.bootstrap import BootstrapRequest
from q3dist.null.pairs import Bootstrap
from q3dist.options import takes_options
from q3dist.responses.model import Responses
from q3dist.responses.reader import Data, ReadOptions, read
from q3dist.responses.testlets import TestletSpec, resolve_testlets
from q3dist.testlet.comparison import compare_models
from q3dist.testlet.identification import identified_blocks
from q3dist.testlet.result import TestletAnalysis


@takes_options(without=("generator",))
def fit_testlets(
    data: Data,
    testlets: TestletSpec,
    *,
    group: Labels | None = None,
    person: Labels | None = None,
    bootstrap: int = 0,
    replicates: int = 999,
    method: Q3Method,
    inference: Inference,
    sampling: Sampling,
    execution: Execution,
    reading: ReadOptions,
    run_bootstrap: Callable[[BootstrapRequest], Bootstrap] | None = None,
) -> TestletAnalysis:
    """Find which testlets are locally dependent, and how much that matters.

    Fits the unidimensional and the Rasch testlet model by marginal maximum likelihood, and sets
    them beside the residual correlations, as in Ha, Nguyen & Stoeckel (2025). The two models
    are partial credit models, whatever the `program`. Intervals have a confidence of 1 - alpha.

    Parameters
    ----------
    data
        A path, a DataFrame or an array, one person a row. NaN is missing.
    testlets
        Items that belong together: ``{name: [items]}``, a two-column file, a block size, or
        patterns. Other items have no testlet effect. At most 200 testlets.
    group
        A column, or one label a row. Items may differ between these groups.
    person
        A column, or one label a row, that says which rows are the same person. By default, an ID
        column that repeats. The two models then use one row of each person, drawn at random.
    bootstrap
        Replicates for a parametric bootstrap of each likelihood-ratio test, such as 999. With 0,
        p-values come from the chi-square mixture that holds at the boundary.
    replicates
        Replicates for the cluster test of Q3. With 0, only the two models are fitted.
    **options
    run_bootstrap
        Runs the bootstrap of Q3 elsewhere. `Client` sets it.

    Returns
    -------
    TestletAnalysis
        Both models, the tests, variances with intervals, person scores and the Q3 tables.

    Raises
    ------
    InputError
        If the data or an option cannot be used, or the map has an unknown, repeated or overlapping
        item, or a testlet that cannot be identified.
    """
    alpha, seed, options = inference.alpha, sampling.seed, None
    if replicates != 0:
        options = AnalysisOptions(method, Sampling(replicates, seed), inference)
    responses = read(data, reading, columns_aside(group=group, person=person))
    background = Background.of(responses, data, group, person)
    groups = resolve_testlets(testlets, responses)
    rows = background.one_row_each(seed)  # the likelihood-ratio tests assume independent rows
    independent = _of_rows(responses, rows)
    identified_blocks(independent, groups)  # first, as the cluster test's refusal names no testlet
    with execution.mapper() as map_blocks:
        analysis = None
        if options:
            analysis = analyze_responses(
                responses, groups, options, map_blocks, run_bootstrap, background
            )
        models = compare_models(
            independent,
            groups,
            group=background.of_rows(rows).group,
            alpha=alpha,
            bootstrap=bootstrap,
            seed=seed,
            mapper=map_blocks,
        )
    return TestletAnalysis(**vars(models), analysis=analysis, reading=responses.summary())


def _of_rows(responses: Responses, rows: Ints | slice) -> Responses:
    if isinstance(rows, slice):
        return responses
    identities = [responses.rows[row] for row in rows]
    return Responses(responses.scores[rows], responses.items, responses.max_scores, identities)
