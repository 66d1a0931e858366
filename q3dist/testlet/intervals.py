"""Profile-likelihood intervals for variances that keep their level at zero.

A true variance near zero is hardly ever above the upper limit, so the usual interval covers it
too often (97.5% at zero for a nominal 95%) and can hold zero although the test rejects it. Here the
lower limit spends the error rate that the upper one leaves unused. Far from zero nothing changes,
and zero is excluded exactly when the boundary test, unadjusted, rejects.
"""

import math
from statistics import NormalDist

from q3dist.testlet.fitting import MarginalFit

_NORMAL = NormalDist()
_FIT_TOLERANCE = 2e-4
_ROOT_TOLERANCE = 0.01  # in standard errors, before a last Newton step


def variance_interval(
    fit: MarginalFit, dimension: int, at_zero: float, alpha: float
) -> tuple[float, float]:
    """The limits of one variance. `at_zero` is the rise in deviance from holding it at zero.

    The upper limit is infinite if the data cannot exclude the largest variance that is fitted.
    """
    two_sided = _NORMAL.inv_cdf(1 - alpha / 2)
    root_at_zero = math.sqrt(at_zero)
    low = 0.0
    if root_at_zero > _NORMAL.inv_cdf(1 - alpha):
        low = _limit(fit, dimension, lower_cutoff(root_at_zero, alpha), 0.0)
    high = _limit(fit, dimension, two_sided, fit.likelihood.ceilings[dimension])
    return low, high


def lower_cutoff(root_at_zero: float, alpha: float) -> float:
    """The square root of the rise in deviance that marks the lower limit."""
    two_sided = _NORMAL.inv_cdf(1 - alpha / 2)
    low, high = _NORMAL.inv_cdf(1 - alpha), min(two_sided, root_at_zero)
    for _ in range(30):
        cutoff = (low + high) / 2
        # Were the truth at that limit, it would lie this many standard errors from zero.
        distance = min(max(root_at_zero - cutoff, 1e-9), two_sided)
        above_upper = _NORMAL.cdf(-(two_sided**2 + distance**2) / (2 * distance))
        low, high = (cutoff, high) if _NORMAL.cdf(-cutoff) + above_upper > alpha else (low, cutoff)
    return cutoff


def _limit(best: MarginalFit, dimension: int, cutoff: float, end: float) -> float:
    """The variance, on the way to the coordinate `end`, where the root of the rise is `cutoff`."""
    likelihood = best.likelihood
    index, estimate = dimension - likelihood.n_variances, best.coordinates[dimension]
    direction, room = math.copysign(1, end - estimate), abs(end - estimate)
    inside, outside = 0.0, math.inf  # distances known to lie on either side of the limit
    error = math.sqrt(best.inverse_hessian[index, index])
    # At a bound the deviance already has a slope, which brings the limit closer.
    tilt = max(direction * best.point.gradient[index] * error, 0)
    distance, fit = min(error * (math.hypot(tilt, cutoff) - tilt), 1.5), best
    for _ in range(60):
        distance = min(distance, room)
        held = end if distance == room else estimate + direction * distance
        fit = fit.refit({dimension: held}, _FIT_TOLERANCE)
        root = math.sqrt(max(fit.deviance - best.deviance, 0))
        if root < cutoff and distance == room:
            return math.inf if end else 0.0
        inside, outside = (distance, outside) if root < cutoff else (inside, distance)
        slope = direction * fit.point.gradient[index]
        newton = distance + (cutoff - root) * root / slope if slope > 0 else math.inf
        is_usable = inside <= newton <= min(outside, distance + 1.5)
        distance = newton if is_usable else min((inside + outside) / 2, distance + 1.5)
        if (is_usable and abs(root - cutoff) < _ROOT_TOLERANCE) or outside - inside < 1e-6:
            break
    limit = best.coordinates.copy()
    limit[dimension] = estimate + direction * min(distance, room)
    return float(likelihood.to_variances(limit)[dimension])
