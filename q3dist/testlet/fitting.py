"""Maximum likelihood fits, with some variances held if need be."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from q3dist.arrays import Floats, Ints, Scores
from q3dist.engine.compiling import announce_compiling
from q3dist.errors import InputError
from q3dist.testlet.likelihood import MAX_VARIANCE, MarginalLikelihood
from q3dist.testlet.search import Point, minimize
from q3dist.testlet.tally import Tally, tally_scores

_TOLERANCE = 1e-7  # of the log likelihood: estimates are within 0.0005 standard errors
_FLAT_TOLERANCE = 1e-4  # accepted where the likelihood is flatter than the quadrature's error
_MAX_REFINEMENT = 3


@dataclass(frozen=True, eq=False)
class MarginalFit:
    """A maximum of the likelihood. Dimension 0 is the trait; the testlets follow.

    `held` maps the dimensions that were not estimated to their coordinates. `quadrature_error` is
    the change in deviance from doubling the nodes, once checked.
    """

    likelihood: MarginalLikelihood
    point: Point
    inverse_hessian: Floats
    held: Mapping[int, float]
    quadrature_error: float = np.nan

    @property
    def deviance(self) -> float:
        return 2 * self.point.value

    @property
    def coordinates(self) -> Floats:
        """The variances on the logarithmic scale that the search uses."""
        return self.point.position[-self.likelihood.n_variances :]

    @property
    def variances(self) -> Floats:
        is_capped = self.coordinates >= self.likelihood.ceilings
        return np.where(is_capped, MAX_VARIANCE, self.likelihood.to_variances(self.coordinates))

    @property
    def log_weights(self) -> Floats:
        """(items, categories), in the order of the data's columns."""
        table = self.likelihood.log_weights(self.point.position)
        return table[np.argsort(self.likelihood.tally.order)]

    def refit(self, held: Mapping[int, float], tolerance: float = _TOLERANCE) -> "MarginalFit":
        """The maximum with these coordinates held, searched for from this one."""
        likelihood, point, inverse = self.likelihood, self.point, self.inverse_hessian
        lower, upper = np.zeros(likelihood.n_variances), likelihood.ceilings.copy()
        for dimension, coordinate in held.items():
            lower[dimension] = upper[dimension] = coordinate
        for attempt in range(1, 11):
            point, inverse, converged = minimize(
                likelihood,
                point,
                inverse,
                (lower, upper),
                tolerance=tolerance,
                max_steps=25 * attempt,
            )
            if converged:
                return MarginalFit(likelihood, point, inverse, held)
            inverse = likelihood.inverse_hessian(point)
            tolerance = max(tolerance, min(10 * tolerance, _FLAT_TOLERANCE))
        raise InputError(
            "The marginal likelihood has no clear maximum for these data. "
            "There may be too few persons for this many items and testlets."
        )

    def checked(self) -> "MarginalFit":
        """This fit, redone with ever more nodes until doubling them changes nothing."""
        fit, tally = self, self.likelihood.tally
        while True:
            finer = MarginalLikelihood(tally, fit.likelihood.refinement + 1)
            point = finer(fit.point.position)
            error = abs(2 * point.value - fit.deviance)
            if error <= allowed_quadrature_error(tally) or finer.refinement > _MAX_REFINEMENT:
                return replace(fit, quadrature_error=error)
            fit = replace(fit, likelihood=finer, point=point).refit(fit.held)


def allowed_quadrature_error(tally: Tally) -> float:
    """In the deviance: 0.001, and more in proportion above 10,000 persons."""
    return max(1e-3, 1e-7 * tally.n_persons)


def fit_from(
    likelihood: MarginalLikelihood,
    variances: Floats,
    held: Mapping[int, float],
    inverse_hessian: Floats | None = None,
) -> MarginalFit:
    """Fit from a guess at the variances, and at the curvature if similar data have given one."""
    with announce_compiling():
        point = likelihood(likelihood.start(variances))
    if inverse_hessian is None:
        inverse_hessian = likelihood.inverse_hessian(point)
    return MarginalFit(likelihood, point, inverse_hessian, held).refit(held)


def fit_both(scores: Scores, blocks: Ints, n_testlets: int) -> tuple[MarginalFit, MarginalFit]:
    """The unidimensional and the testlet model, each checked by doubling its nodes."""
    plain = fit_unidimensional(scores)
    guess = plain.variances[0] * np.array([1.0] + [0.25] * n_testlets)
    likelihood = MarginalLikelihood(tally_scores(scores, blocks, n_testlets))
    return plain, fit_from(likelihood, guess, {}).checked()


def fit_unidimensional(scores: Scores) -> MarginalFit:
    """The partial credit model with a normal trait."""
    tally = tally_scores(scores, np.zeros(scores.shape[1], np.int64), 0)
    return fit_from(MarginalLikelihood(tally), np.ones(1), {}).checked()


def likelihood_ratio(null: MarginalFit, full: MarginalFit) -> float:
    """The drop in deviance: exactly zero if the full fit meets the null hypothesis."""
    tested = list(null.held) or range(null.likelihood.n_variances, full.likelihood.n_variances)
    return max(null.deviance - full.deviance, 0.0) if full.coordinates[tested].any() else 0.0
