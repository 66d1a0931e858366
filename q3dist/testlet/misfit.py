"""How much of a testlet's variance comes from items that misfit, but are independent.

The Rasch testlet model gives all items one slope. If a testlet's items are all steeper than the
rest, all flatter, or all easier for one group, it can fit that only with a testlet effect.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats, Ints
from q3dist.diagnostics.findings import DISCRIMINATION, GROUP
from q3dist.engine.pipeline import Pipeline
from q3dist.engine.streams import new_stream
from q3dist.explanations.generator import independent_items
from q3dist.explanations.labels import Split
from q3dist.explanations.slopes import fit_slopes, pairs_within
from q3dist.method import Q3Method
from q3dist.responses.model import Responses
from q3dist.testlet import boundary
from q3dist.testlet.fitting import MarginalFit, fit_from
from q3dist.testlet.likelihood import MarginalLikelihood
from q3dist.testlet.tally import tally_scores

_TIMES, _MOST_CELLS = 10, 2**21  # the simulated sample is this many times larger, up to this size


class Explanation(NamedTuple):
    variances: Floats  # of each testlet, from misfit alone; NaN if no test was significant
    causes: list[str | None]  # why the overall test, and then each testlet's, no longer rejects


def explain_variances(
    full: MarginalFit,
    responses: Responses,
    blocks: Ints,
    group: Split | None,
    p_values: Floats,
    weights: Sequence[Floats],
    alpha: float,
) -> Explanation:
    """Repeat the tests against the variances that misfit gives, in place of zero.

    `p_values` and the mixtures' `weights` are the overall test's, and then each testlet's.
    """
    effects = list(range(1, len(p_values)))
    variances, causes = np.full(len(effects), np.nan), np.full(len(p_values), None)
    p_values = p_values.copy()
    standing = boundary.adjusted(p_values) <= alpha
    for cause, split in [(DISCRIMINATION, None), *([(GROUP, group)] if group else [])]:
        if not standing.any():
            break
        found = _variances_if_independent(full, responses, blocks, split)
        variances = np.fmax(variances, found)
        if found.any():
            for test in np.flatnonzero(p_values <= alpha).tolist():
                ratio = _ratio_beyond(full, found, [test] if test else effects)
                p_values[test] = max(p_values[test], boundary.mixture_p_value(ratio, weights[test]))
            lost = standing & (boundary.adjusted(p_values) > alpha)
            causes[lost], standing = cause, standing & ~lost
    return Explanation(variances, causes.tolist())


def _variances_if_independent(
    full: MarginalFit, responses: Responses, blocks: Ints, group: Split | None
) -> Floats:
    """From one large sample of independent items; 0 unless the items differ beyond chance.

    The slopes come from items of different testlets, whose association no testlet effect touches.
    """
    scores, tops, n_testlets = responses.scores, responses.max_scores, len(full.variances) - 1
    testlets = [np.flatnonzero(blocks == number).tolist() for number in range(n_testlets)]
    group_of = group and np.unique(group.of_person, return_inverse=True)[1]
    fit = fit_slopes(scores, tops, pairs_within(testlets), group_of)
    if not (fit.groups_differ if group else fit.slopes_differ):
        return np.zeros(n_testlets)
    generator = independent_items(fit, scores, tops, held=np.zeros(len(tops), bool))
    generator = generator.repeated(times := int(np.clip(_MOST_CELLS // scores.size, 1, _TIMES)))
    pipeline = Pipeline(generator.layout, Q3Method())
    pipeline.draw_from(generator)
    tally = tally_scores(pipeline.draw(new_stream(0, ())), blocks, n_testlets)
    guess = full.variances[0] * np.array([1] + [0.05] * n_testlets)
    curvature = full.inverse_hessian / times if full.likelihood.tally.is_like(tally) else None
    general, *found = fit_from(MarginalLikelihood(tally), guess, {}, curvature).variances
    # The effect's SD follows its items' mean slope, which is estimated: allow half an error.
    errors = [np.linalg.norm(fit.slope_errors[items]) / len(items) for items in testlets]
    margins = np.sqrt(general) * np.array(errors) / 2 / np.abs(fit.slopes).mean()
    return np.asarray((np.sqrt(found) + margins) ** 2)


def _ratio_beyond(full: MarginalFit, variances: Floats, dimensions: Sequence[int]) -> float:
    """The likelihood ratio for the hypothesis that these dimensions have at most `variances`."""
    most = full.likelihood.to_coordinates(np.append(0, variances))
    held = {d: most[d] for d in dimensions if full.coordinates[d] > most[d]}
    return max(full.refit(held, 1e-4).deviance - full.deviance, 0) if held else 0.0
