"""From responses to tests of local dependence."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from q3dist.arrays import Flags, Floats, Ints
from q3dist.diagnostics.confirmation import Confirmation, confirm_flags
from q3dist.diagnostics.dimension import describe_dimension
from q3dist.diagnostics.findings import (
    DISCRIMINATION,
    GROUP,
    OTHER_PAIRS,
    TRIVIAL_EXCESS,
    ClusterTest,
    PairTable,
    Repeats,
    ScaleTest,
)
from q3dist.diagnostics.misfit import Misfit, describe_groups, describe_slopes, measure_misfit
from q3dist.diagnostics.options import AnalysisOptions
from q3dist.diagnostics.reliability import measure_precision
from q3dist.diagnostics.result import Analysis
from q3dist.diagnostics.sample import Sample
from q3dist.diagnostics.scale_tests import ScaleTests
from q3dist.engine.fitting import RaschFit, fit_identified
from q3dist.errors import InputError, Setting
from q3dist.explanations.labels import Background
from q3dist.explanations.size import error_inflation, estimate_dependence
from q3dist.method import Q3Method
from q3dist.null.absorbing import absorbing_generator
from q3dist.null.blocks import BlockMapper, map_in_turn
from q3dist.null.bootstrap import BootstrapRequest
from q3dist.null.design import check_size
from q3dist.null.distribution import upper_quantile
from q3dist.null.pairs import Bootstrap
from q3dist.null.simulation import check_testable
from q3dist.null.statistics import CLUSTERS, EIGENVALUE
from q3dist.responses.model import Responses

Testlets = Mapping[str, tuple[int, ...]]
RunBootstrap = Callable[[BootstrapRequest], Bootstrap]


class _Tests(NamedTuple):
    bootstrap: Bootstrap
    misfit: Misfit
    confirmation: Confirmation
    scale: dict[str, ScaleTest]


def analyze_responses(
    responses: Responses,
    testlets: Testlets | None,
    options: AnalysisOptions,
    map_blocks: BlockMapper = map_in_turn,
    run_bootstrap: RunBootstrap | None = None,
    background: Background | None = None,
) -> Analysis:
    """Fit, bootstrap and test. `testlets` maps a name to item positions.

    `run_bootstrap` may send the main bootstrap elsewhere. Retests, filter questions and repeated
    persons need the responses, so they always run on `map_blocks`.
    """
    names, testlets, inference = responses.items, testlets or {}, options.inference
    background = background or Background.of(responses)
    if background.group and not inference.confirm:
        raise InputError(
            Setting("group"), " needs the retests that ", Setting("confirm", False), " turns off."
        )
    fit = _fit_testable(responses, options.method.for_data(responses.model))
    testlet_of_pair = _testlet_of_pairs(testlets, len(names))
    inside = testlet_of_pair >= 0
    if testlets:
        _check_contrast(fit.q3, inside)
    sample = Sample(responses.scores, fit, background.person_of, options.sampling, map_blocks)
    tests = _test(sample, inside, options, background, run_bootstrap)
    if fit.method.program == "rumm" and fit.method.extremes == "drop" and _found(tests):
        kept = _fit_testable(responses, replace(fit.method, extremes="keep"))
        again = _test(replace(sample, fit=kept), inside, options, background, run_bootstrap)
        tests = _agreed(tests, again)
    bootstrap, misfit, confirmation, scale = tests
    columns = _pair_columns(sample, tests, inside)

    def items_explained_by(reason: str) -> Flags:
        return np.isin(range(len(names)), sample.pair_items[confirmation.explained_by == reason])

    clusters = dimension = discrimination = group = repeats = None
    if testlets:
        means = {name: _mean(fit.q3[testlet_of_pair == at]) for at, name in enumerate(testlets)}
        clusters = ClusterTest(
            scale[CLUSTERS], _mean(fit.q3[inside]), _mean(fit.q3[~inside]), means
        )
    if EIGENVALUE in scale:
        excess, flagged = columns["excess"], confirmation.confirmed
        left = fit.q3 - misfit.in_all.raw * scale[EIGENVALUE].significant
        dimension = describe_dimension(
            scale[EIGENVALUE], left, excess, flagged, sample.pair_items, names
        )
    if misfit.slopes:
        discrimination = describe_slopes(misfit.slopes, names, items_explained_by(DISCRIMINATION))
    if misfit.groups and background.group:
        group = describe_groups(misfit.groups, background.group, names, items_explained_by(GROUP))
    if background.person and sample.person_of is not None:
        persons = int(sample.person_of.max()) + 1
        repeats = Repeats(background.person.by, persons, sample.design_effect)
    precision = measure_precision(fit.generating)
    dependent = confirmation.confirmed | (inside & bool(clusters and clusters.test.significant))
    inflation = error_inflation(sample.scores, dependent) if dependent.any() else np.nan
    held = sample.filters.questions if inference.generator == "conditional" else ()
    return Analysis(
        q3_max=scale["q3_max"],
        q3_star=scale["q3_star"],
        mean_q3=scale["mean_q3"],
        pairs=_in_reading_order(names, columns),
        clusters=clusters,
        testlets=testlets,
        alpha=inference.alpha,
        generator=inference.generator,
        null=bootstrap.null,
        rounds=confirmation.rounds if inference.confirm else None,
        fit=fit,
        precision=precision,
        rows=responses.rows,
        reading=responses.summary(),
        gates=tuple(names[item] for item in held),
        dimension=dimension,
        discrimination=discrimination,
        group=group,
        repeats=repeats,
        corrected_reliability=precision.persons.with_error(inflation),
        can_detect=_can_flag(fit.q3, bootstrap, inference.alpha),
        fell_back=options.method.item_estimator == "pairwise" and not fit.pairwise,
    )


def _test(
    sample: Sample,
    inside: Flags,
    options: AnalysisOptions,
    background: Background,
    run_bootstrap: RunBootstrap | None,
) -> _Tests:
    alpha, generator = options.inference.alpha, options.inference.generator
    marked, replicates = inside if inside.any() else None, sample.sampling.replicates
    request = BootstrapRequest.of(sample.fit, marked, generator, sample.sampling)
    if generator == "conditional" and len(sample.filters.questions):
        holding = absorbing_generator(sample.scores, sample.fit, sample.filters.questions)
        first = request.run(sample.map_blocks, sample.run(holding, 0, replicates), sample.testable)
    elif sample.person_of is not None:
        first = request.run(sample.map_blocks, sample.run(request.to_generator(), 0, replicates))
    else:
        first = run_bootstrap(request) if run_bootstrap else request.run(sample.map_blocks)
    scale = ScaleTests(sample.fit.q3, inside, first, alpha)
    if options.inference.confirm:
        misfit = measure_misfit(sample, first, alpha, background.group, scale.any_stands)
        confirmation, tests = (
            confirm_flags(sample, first, misfit, alpha),
            scale.allowing_for(misfit),
        )
    else:
        misfit, tests = Misfit.none(len(inside)), scale.allowing_for(None)
        confirmation = Confirmation.skipped(first.p_adjusted <= alpha)
    return _Tests(first, misfit, confirmation, tests | {"mean_q3": scale.mean_q3()})


def _found(tests: _Tests) -> bool:
    further = (tests.scale[name] for name in (CLUSTERS, EIGENVALUE) if name in tests.scale)
    return bool(tests.confirmation.confirmed.any()) or any(test.significant for test in further)


def _agreed(tests: _Tests, other: _Tests) -> _Tests:
    """The tests, less the findings that do not hold in the other ones too."""
    own, theirs = tests.confirmation, other.confirmation
    lost = own.confirmed & ~theirs.confirmed
    p_values = np.fmax(theirs.p_values, other.bootstrap.p_adjusted)
    confirmation = own._replace(
        confirmed=own.confirmed & ~lost,
        p_values=np.where(lost, p_values, own.p_values),
        explained_by=np.where(lost, theirs.explained_by, own.explained_by),
    )
    scale = dict(tests.scale)
    for name in {CLUSTERS, EIGENVALUE} & scale.keys():
        if scale[name].significant and not (test := other.scale[name]).significant:
            p_retest = float(np.fmax(test.p_value, test.p_retest))
            scale[name] = replace(
                scale[name], significant=False, p_retest=p_retest, explained_by=test.explained_by
            )
    return tests._replace(confirmation=confirmation, scale=scale)


def _can_flag(q3: Floats, bootstrap: Bootstrap, alpha: float) -> bool:
    """Whether any pair would be flagged, were its Q3 as high as 1."""
    needed = upper_quantile(np.sort(bootstrap.peaks), alpha)
    return bool((bootstrap.studentized_less(q3 - 1) > needed + 1e-3).any())


def _fit_testable(responses: Responses, method: Q3Method) -> RaschFit:
    check_size(len(responses.scores), len(responses.items), int(responses.max_scores.sum()))
    check_testable(len(responses.scores), method)
    fit = fit_identified(responses.scores, responses.max_scores, method)
    if np.isnan(fit.q3).all():
        without = " without extreme scores" if method.extremes == "drop" else ""
        raise InputError(
            f"No pair of items can be tested: each needs {method.min_pair_n} persons{without} (",
            Setting("min_pair_n"),
            ") who answered both, and whose residuals vary.",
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


def _pair_columns(sample: Sample, tests: _Tests, inside: Flags) -> dict[str, NDArray[Any]]:
    fit, (bootstrap, misfit, confirmation, _) = sample.fit, tests
    lower, median, upper, at_95, at_99 = bootstrap.percentiles.T
    flagged = confirmation.confirmed
    d, d_low, d_high = _sizes(sample, flagged)
    return {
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
        "flagged": flagged,
        "induced": confirmation.explained_by == OTHER_PAIRS,
        "same_testlet": inside,
        "explained_by": confirmation.explained_by,
        "trivial": flagged & (fit.q3 - median - misfit.in_all.rise < TRIVIAL_EXCESS),
        "above_mean": fit.q3 - _mean(fit.q3),
        "d": d,
        "d_low": d_low,
        "d_high": d_high,
    }


def _sizes(sample: Sample, flagged: Flags) -> Floats:
    """(3, pairs): d and its interval, measured against items that depend on neither of the two."""
    sizes, linked = np.full((3, len(flagged)), np.nan), sample.pair_items[flagged]
    items, tops = np.arange(sample.scores.shape[1]), sample.tops
    for number, pair in zip(np.flatnonzero(flagged), linked, strict=True):
        others = ~np.isin(items, linked[np.isin(linked, pair).any(axis=1)])
        others = others if others.any() else ~np.isin(items, pair)
        sizes[:, number] = estimate_dependence(sample.scores, tops, pair, others, sample.person_of)
    return sizes


def _in_reading_order(names: tuple[str, ...], columns: Mapping[str, NDArray[Any]]) -> PairTable:
    first, second = np.triu_indices(len(names), 1)
    packed = second * (second - 1) // 2 + first
    ordered = {name: column[packed] for name, column in columns.items()}
    return PairTable(names, np.column_stack([first, second]), ordered)
