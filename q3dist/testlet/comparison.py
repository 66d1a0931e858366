"""The unidimensional against the testlet model: fits, tests, intervals and person scores."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import chdtrc

from q3dist import limits
from q3dist.arrays import Floats, Ints
from q3dist.engine.layout import sort_persons
from q3dist.engine.parameters import thresholds_from
from q3dist.errors import InputError, Setting, real_number, whole_number
from q3dist.explanations.labels import Split
from q3dist.null.blocks import BlockMapper, map_in_turn
from q3dist.null.design import check_size
from q3dist.responses.model import Responses
from q3dist.testlet import boundary
from q3dist.testlet.bootstrap import MAX_BOOTSTRAP, Hypothesis, bootstrap_p_values
from q3dist.testlet.fitting import MarginalFit, allowed_quadrature_error, fit_both, likelihood_ratio
from q3dist.testlet.identification import identified_blocks
from q3dist.testlet.intervals import variance_interval
from q3dist.testlet.likelihood import MAX_VARIANCE
from q3dist.testlet.misfit import explain_variances
from q3dist.testlet.models import (
    Dimension,
    LikelihoodRatio,
    Model,
    ModelComparison,
    TestletEffect,
)


def compare_models(
    responses: Responses,
    testlets: Mapping[str, Sequence[int]],
    *,
    group: Split | None = None,
    alpha: float = 0.05,
    bootstrap: int = 0,
    seed: int = 0,
    mapper: BlockMapper = map_in_turn,
) -> ModelComparison:
    """Fit and compare both models. `testlets` maps names to disjoint sets of columns."""
    alpha, bootstrap, seed = _checked_options(alpha, bootstrap, seed, len(testlets))
    check_size(len(responses.scores), len(responses.items), int(responses.max_scores.sum()))
    blocks = identified_blocks(responses, testlets)
    plain, full = fit_both(responses.scores, blocks, len(testlets))

    effects = tuple(range(1, len(testlets) + 1))
    hypotheses = [Hypothesis.of(effects, plain, full)]
    hypotheses += [Hypothesis.of((d,), full.refit({d: 0.0}).checked(), full) for d in effects]
    simulated: Sequence[float | None] = [None] * len(hypotheses)
    if bootstrap:
        layout, _ = sort_persons(responses.scores, responses.max_scores)
        simulated = bootstrap_p_values(
            hypotheses, layout, blocks, replicates=bootstrap, seed=seed, mapper=mapper
        ).tolist()
    information = boundary.null_information(plain, responses.scores, blocks, len(testlets))
    weights = [boundary.mixture_weights(information)] + [boundary.ONE_VARIANCE] * len(testlets)
    overall, *tests = map(_test, hypotheses, weights, simulated)
    p_values = np.array([test.p_value for test in (overall, *tests)])
    adjusted = boundary.adjusted(p_values).tolist()
    from_misfit, causes = explain_variances(
        full, responses, blocks, group, p_values, weights, alpha
    )

    (trait,) = _dimensions(plain, [], alpha)
    general, *specific = _dimensions(full, tests, alpha)
    return ModelComparison(
        unidimensional=_model(plain, trait, responses.max_scores),
        testlet=_model(full, general, responses.max_scores),
        effects=tuple(
            TestletEffect(
                **vars(effect),
                name=name,
                items=tuple(responses.items[item] for item in testlets[name]),
                variance_ratio=effect.variance / (general.variance or np.nan),
                test=tests[d - 1],
                p_adjusted=adjusted[d],
                variance_from_misfit=float(from_misfit[d - 1]),
                explained_by=causes[d],
                dependent=adjusted[d] <= alpha and causes[d] is None,
            )
            for d, name, effect in zip(effects, testlets, specific, strict=True)
        ),
        likelihood_ratio=overall,
        explained_by=causes[0],
        alpha=alpha,
        bootstrap=bootstrap,
        seed=seed,
        rows=responses.rows,
        warnings=tuple(_warnings(plain, full, list(testlets))),
    )


def _checked_options(
    alpha: object, bootstrap: object, seed: object, n_testlets: int
) -> tuple[float, int, int]:
    level = real_number("alpha", alpha, 1e-6, 0.5)
    replicates = whole_number("bootstrap", bootstrap, 0, MAX_BOOTSTRAP)
    fewest = int(np.ceil(n_testlets / level - 1e-9)) - 1
    if 0 < replicates < fewest:
        raise InputError(
            Setting("bootstrap"),
            f" must be at least {fewest:,}, not {replicates:,}: with fewer replicates, no testlet "
            f"of the {n_testlets} could be significant at alpha = {level:g}.",
        )
    return level, replicates, whole_number("seed", seed, 0, limits.MAX_SEED)


def _test(hypothesis: Hypothesis, weights: Floats, simulated: float | None) -> LikelihoodRatio:
    statistic, df = hypothesis.statistic, len(hypothesis.dimensions)
    mixture = boundary.mixture_p_value(statistic, weights)
    return LikelihoodRatio(
        statistic=statistic,
        df=df,
        p_value=mixture if simulated is None else simulated,
        p_mixture=mixture,
        p_chi_square=float(chdtrc(df, statistic)),
        p_bootstrap=simulated,
    )


def _dimensions(
    fit: MarginalFit, tests: Sequence[LikelihoodRatio], alpha: float
) -> list[Dimension]:
    at_zero = [
        likelihood_ratio(fit.refit({0: 0.0}, 1e-3), fit),
        *(test.statistic for test in tests),
    ]
    means, uncertainties = fit.likelihood.posterior(fit.point.position)
    dimensions = []
    for number, variance in enumerate(fit.variances.tolist()):
        eap, uncertainty = (table[:, number] * (variance > 0) for table in (means, uncertainties))
        dimensions.append(
            Dimension(
                variance=variance,
                interval=variance_interval(fit, number, at_zero[number], alpha),
                eap_reliability=variance and float(eap.var() / (eap.var() + uncertainty.mean())),
                eap=eap + 0.0,
                posterior_sd=np.sqrt(uncertainty),
            )
        )
    return dimensions


def _model(fit: MarginalFit, general: Dimension, max_scores: Ints) -> Model:
    unused_tops = max_scores.max() + 1 - fit.log_weights.shape[1]
    log_weights = np.pad(fit.log_weights, ((0, 0), (0, unused_tops)), constant_values=-np.inf)
    return Model(
        deviance=fit.deviance,
        n_parameters=len(fit.point.position),
        n_persons=fit.likelihood.tally.n_persons,
        general=general,
        thresholds=tuple(thresholds_from(log_weights, max_scores)),
        quadrature_error=fit.quadrature_error,
    )


def _warnings(plain: MarginalFit, full: MarginalFit, names: list[str]) -> list[str]:
    warnings = [
        f"The variance of testlet {name!r} stopped at the limit of {MAX_VARIANCE:g}: its items "
        "all but copy each other. Merge them, or keep one."
        for name, variance in zip(names, full.variances[1:], strict=True)
        if variance == MAX_VARIANCE
    ]
    for name, fit in (("unidimensional", plain), ("testlet", full)):
        if fit.variances[0] == MAX_VARIANCE:
            warnings.append(
                f"In the {name} model the trait's variance stopped at the limit of "
                f"{MAX_VARIANCE:g}: the answers follow from the total score almost without error."
            )
        if fit.variances[0] == 0:
            warnings.append(
                f"In the {name} model the trait's variance is 0: the items share no general trait. "
                "Check that they are all scored in the same direction."
            )
        if fit.quadrature_error > allowed_quadrature_error(fit.likelihood.tally):
            warnings.append(
                f"The {name} model's deviance is accurate only to about {fit.quadrature_error:.2g}."
            )
    return warnings
