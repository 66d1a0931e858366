"""Item estimation: the shortcut where it converges within the bound, else Newton's method."""

from q3dist.engine.compiling import bare_step
from q3dist.engine.item_fit import ItemFit, threshold_limits
from q3dist.engine.lanes import load8, store
from q3dist.engine.likelihood import Likelihood, normalize
from q3dist.engine.newton import newton_method
from q3dist.engine.parts import Part
from q3dist.engine.shortcut import Shortcut, fixed_hessian_steps
from q3dist.limits import THRESHOLD_RANGE

_CLEARANCE = 7.0  # logits from the other thresholds, at which a category no longer moves them


@bare_step
def _solve(likelihood: Likelihood, shortcut: Shortcut, fit: ItemFit) -> bool:
    """Returns whether the estimates had to be bounded."""
    if len(shortcut.cells) > 0 and fixed_hessian_steps(likelihood, shortcut, fit):
        low, high = threshold_limits(fit.log_weights, likelihood.tops)
        if high - low <= THRESHOLD_RANGE:
            return False
    return newton_method(likelihood, fit)


@bare_step
def _lone_uninformed_category(likelihood: Likelihood) -> tuple[int, int, int]:
    """Item, category and used neighbour, if just one end category is in no informative pair.

    That happens when only extreme persons chose it. Otherwise the item is -1.
    """
    used, tops = likelihood.used, likelihood.tops
    found = item = category = 0
    for candidate in range(len(tops)):
        for k in range(tops[candidate] + 1):
            if likelihood.observed[k, candidate] == 0 and used[k, candidate] > 0:
                found, item, category = found + 1, candidate, k
    below = above = -1
    for k in range(tops[item] + 1 if found == 1 else 0):
        if used[k, item] > 0 and k < category:
            below = k
        elif used[k, item] > 0 and k > category and above < 0:
            above = k
    return (item if (below < 0) != (above < 0) else -1), category, max(below, above)


@bare_step
def _solve_around_divergence(likelihood: Likelihood, shortcut: Shortcut, fit: ItemFit) -> bool:
    """The commonest divergence needs no search: fit the rest, and put it at the bound."""
    item, category, neighbour = _lone_uninformed_category(likelihood)
    if item < 0:
        return False
    used = likelihood.used
    persons, used[category, item] = used[category, item], 0
    bounded = _solve(likelihood, shortcut, fit)
    used[category, item] = persons
    low, high = threshold_limits(fit.log_weights, likelihood.tops)
    reach = THRESHOLD_RANGE - 0.25  # where the search would stop
    threshold = low + reach if category > neighbour else high - reach
    change = (neighbour - category) * threshold
    fit.log_weights[category, item] = fit.log_weights[neighbour, item] + change
    return not bounded and high - low < THRESHOLD_RANGE - _CLEARANCE


@Part
def fit_items(_: int, likelihood: Likelihood, shortcut: Shortcut, fit: ItemFit) -> None:
    """Estimate the items from the counts.

    The scale's origin is put midway between the extreme thresholds, far from overflow.
    """
    log_weights = fit.log_weights
    fit.bounded[0] = _solve_around_divergence(likelihood, shortcut, fit) or _solve(
        likelihood, shortcut, fit
    )
    low, high = threshold_limits(log_weights, likelihood.tops)
    for k in range(len(log_weights)):
        for item in range(0, log_weights.shape[1], 8):
            store(log_weights, (k, item), load8(log_weights, (k, item)) + k * (low + high) / 2)
    normalize(log_weights, likelihood)
    fit.extent[0] = (high - low) / 2
