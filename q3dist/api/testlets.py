"""`fit_testlets`: the Rasch testlet model beside the residual correlations."""

from collections.abc import Callable
from dataclasses import replace

from q3dist.diagnostics.analysis import analyze_responses
from q3dist.diagnostics.options import AnalysisOptions, Inference
from q3dist.execution.mapper import Execution
from q3dist.method import Q3Method, Sampling
from q3dist.null.bootstrap import BootstrapRequest
from q3dist.null.pairs import Bootstrap
from q3dist.options import takes_options
from q3dist.responses.reader import Data, ReadOptions, read
from q3dist.responses.testlets import TestletSpec, resolve_testlets
from q3dist.testlet.comparison import compare_models
from q3dist.testlet.identification import identified_blocks
from q3dist.testlet.result import TestletAnalysis


@takes_options(without=("generator", "confirm"))
def fit_testlets(
    data: Data,
    testlets: TestletSpec,
    *,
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
    always use every person, and intervals have a confidence of 1 - alpha.

    Parameters
    ----------
    data
        A path, a DataFrame or an array, one person a row. NaN is missing.
    testlets
        Items that belong together: ``{name: [items]}``, a two-column file, a block size, or
        patterns. Other items have no testlet effect. At most 200 testlets.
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
        options = AnalysisOptions(
            method, Sampling(replicates, seed), replace(inference, confirm=False)
        )
    responses = read(data, reading)
    groups = resolve_testlets(testlets, responses)
    identified_blocks(responses, groups)  # before the cluster test, whose refusal names no testlet
    with execution.mapper() as map_blocks:
        analysis = None
        if options:
            analysis = analyze_responses(responses, groups, options, map_blocks, run_bootstrap)
        models = compare_models(
            responses, groups, alpha=alpha, bootstrap=bootstrap, seed=seed, mapper=map_blocks
        )
    return TestletAnalysis(**vars(models), analysis=analysis, reading=responses.summary())
