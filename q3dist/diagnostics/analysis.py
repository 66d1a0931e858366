"""From responses to tests of local dependence."""

from collections.abc import Callable, Mapping

import numpy as np

from q3dist.arrays import Flags, Floats, Ints
from q3dist.diagnostics.confirmation import Confirmation, confirm_flags
from q3dist.diagnostics.filter_items import find_filter_items
from q3dist.diagnostics.findings import ClusterTest, PairTable, ScaleTest
from q3dist.diagnostics.options import AnalysisOptions
from q3dist.diagnostics.reliability import measure_precision
from q3dist.diagnostics.result import Analysis
from q3dist.engine.fitting import RaschFit, fit_identified
from q3dist.errors import InputError
from q3dist.method import Q3Method
from q3dist.null.absorbing import absorbing_generator
from q3dist.null.blocks import BlockMapper, map_in_turn
from q3dist.null.bootstrap import BootstrapRequest
from q3dist.null.design import check_size
from q3dist.null.pairs import Bootstrap
from q3dist.null.simulation import check_testable
from q3dist.responses.model import Responses

Testlets = Mapping[str, tuple[int, ...]]


def analyze_responses(
    responses: Responses,
    testlets: Testlets | None,
    options: AnalysisOptions,
    map_blocks: BlockMapper = map_in_turn,
    run_bootstrap: Callable[[BootstrapRequest], Bootstrap] | None = None,
) -> Analysis:
    """Fit, bootstrap and test. `testlets` maps a name to item positions.

    `run_bootstrap` may send the main bootstrap elsewhere. Confirming flags and holding filter items
    need the responses, so they always run on `map_blocks`.
    """
    scores, method, testlets = responses.scores, options.method, testlets or {}
    sampling, inference = options.sampling, options.inference
    fit = _fit_testable(responses, method)
    testlet_of_pair = _testlet_of_pairs(testlets, len(responses.items))
    inside = testlet_of_pair >= 0
    if testlets:
        _check_contrast(fit.q3, inside)
    marked = inside if testlets else None
    filter_items = find_filter_items(scores, responses.max_scores)
    held = filter_items if inference.generator == "conditional" else filter_items[:0]
    request = BootstrapRequest.of(fit, marked, inference.generator, sampling)
    if len(held):
        bootstrap = request.run(map_blocks, absorbing_generator(scores, fit, held))
    else:
        bootstrap = run_bootstrap(request) if run_bootstrap else request.run(map_blocks)
    flags = bootstrap.p_adjusted <= inference.alpha
    confirmation = Confirmation(flags, np.full(len(flags), np.nan), 0)
    if inference.confirm:
        confirmation = confirm_flags(
            scores, fit, filter_items, bootstrap, inference.alpha, map_blocks
        )

    def test(observed: float, replicates: Floats) -> ScaleTest:
        least_if_untested = np.where(np.isnan(replicates), -np.inf, replicates)
        return ScaleTest.of(observed, least_if_untested, inference.alpha, len(scores))

    clusters = None
    if testlets:
        within, between = _mean(fit.q3[inside]), _mean(fit.q3[~inside])
        means = {name: _mean(fit.q3[testlet_of_pair == at]) for at, name in enumerate(testlets)}
        clusters = ClusterTest(
            test(within - between, bootstrap.statistics["clusters"]), within, between, means
        )
    null, largest, mean = bootstrap.null, float(np.nanmax(fit.q3)), _mean(fit.q3)
    return Analysis(
        q3_max=test(largest, null.q3_max),
        q3_star=test(largest - mean, null.q3_star),
        mean_q3=test(mean, null.q3_max - np.where(np.isfinite(null.q3_star), null.q3_star, 0)),
        pairs=_pair_table(responses.items, fit, bootstrap, flags, confirmation, inside),
        clusters=clusters,
        testlets=testlets,
        alpha=inference.alpha,
        generator=inference.generator,
        null=null,
        rounds=confirmation.rounds if inference.confirm else None,
        fit=fit,
        precision=measure_precision(fit),
        rows=responses.rows,
        reading=responses.summary(),
        gates=tuple(responses.items[item] for item in held),
    )


def _fit_testable(responses: Responses, method: Q3Method) -> RaschFit:
    check_size(len(responses.scores), len(responses.items), int(responses.max_scores.sum()))
    check_testable(len(responses.scores), method)
    fit = fit_identified(responses.scores, responses.max_scores, method)
    if np.isnan(fit.q3).all():
        without = " without extreme scores" if method.extremes == "drop" else ""
        raise InputError(
            f"No pair of items can be tested: each needs {method.min_pair_n} persons{without} "
            "(min_pair_n) who answered both, and whose residuals vary."
        )
    return fit


def _testlet_of_pairs(testlets: Testlets, items: int) -> Ints:
    """The number of the testlet that holds both items of each pair, or -1."""
    testlet_of = np.full(items, -1)
    for number, members in enumerate(testlets.values()):
        testlet_of[list(members)] = number
    first, second = (testlet_of[side] for side in np.tril_indices(items, -1))
    return np.where(first == second, first, -1)


def _check_contrast(q3: Floats, inside: Flags) -> None:
    for pairs, place in (inside, "inside a testlet"), (~inside, "outside the testlets"):
        if np.isnan(q3[pairs]).all():
            raise InputError(
                "The cluster test compares pairs inside testlets with all other pairs, but no "
                f"pair {place} can be tested."
            )


def _mean(q3: Floats) -> float:
    return np.nan if np.isnan(q3).all() else float(np.nanmean(q3))


def _pair_table(
    names: tuple[str, ...],
    fit: RaschFit,
    bootstrap: Bootstrap,
    flags: Flags,
    confirmation: Confirmation,
    inside: Flags,
) -> PairTable:
    lower, median, upper, at_95, at_99 = bootstrap.percentiles.T
    columns: dict[str, Floats | Ints | Flags] = {
        "q3": fit.q3,
        "n": fit.pair_n,
        "null_25": lower,
        "null_median": median,
        "null_75": upper,
        "null_95": at_95,
        "null_99": at_99,
        "excess": fit.q3 - median,
        "studentized": bootstrap.studentized,
        "p_value": bootstrap.p_values,
        "p_adjusted": bootstrap.p_adjusted,
        "p_retest": confirmation.p_values,
        "flagged": confirmation.confirmed,
        "induced": flags & ~confirmation.confirmed,
        "same_testlet": inside,
    }
    first, second = np.triu_indices(len(names), 1)
    packed = second * (second - 1) // 2 + first
    in_reading_order = {name: column[packed] for name, column in columns.items()}
    return PairTable(names, np.column_stack([first, second]), in_reading_order)
