"""The marginal likelihood of the generalized partial credit model, with a flexible trait.

An item's parameters are one row: a log-weight for each category, its slope, and its shift in each
group. The trait's log density is a normal's plus smooth bumps, and each group has its own tilt.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from q3dist.arrays import Flags, Floats, Ints, Scores, Singles
from q3dist.explanations.quasi_newton import Evaluation

NODES = np.linspace(-4.65, 4.65, 32)
_BUMPS = np.exp(-((NODES[:, None] - np.arange(-4, 4.1)) ** 2))
_TILTS = np.column_stack([NODES, NODES**2 / 2])
# Wide normal priors keep small samples finite. That of the slopes is relative to their mean.
_SLOPE_SD, _SHIFT_SD, _TRAIT_SD = 3.0, 1.5, 1.5
_CELLS_AT_ONCE, _CELLS_KEPT = 2**20, 2**26
_NEVER = -1e4  # the log-weight of a category that nobody used


class SlopeLikelihood:
    """Of (rows, items) scores, sorted by group, which count `weights` persons each."""

    def __init__(self, scores: Scores, group_of: Ints, weights: Floats, used: Flags) -> None:
        self.scores, self.weights, self.used = scores, weights, used
        self.groups, self.width = int(group_of[-1]) + 1, used.shape[1]
        starts = np.searchsorted(group_of, np.arange(self.groups + 1))
        step = max(_CELLS_AT_ONCE // max(used.sum(), len(NODES)), 1)
        self._chunks = [
            (group, slice(at, min(at + step, starts[group + 1])))
            for group in range(self.groups)
            for at in range(starts[group], starts[group + 1], step)
        ]
        self._kept = len(scores) * used.sum() <= _CELLS_KEPT and [
            self._indicators(rows) for _, rows in self._chunks
        ]
        own = np.eye(self.groups)[:, : self.groups * (self.groups > 1)]
        # One row a group and node: what multiplies a score in the logit, and the trait's basis.
        self._covariates = np.column_stack([np.tile(NODES, self.groups), own.repeat(len(NODES), 0)])
        self._basis = np.hstack([np.tile(_BUMPS, (self.groups, 1)), np.kron(own, _TILTS)])
        self._item_start = self._rough_items(own.shape[1])
        slope_sd = _SLOPE_SD * np.abs(self._item_start[:, self.width]).mean()
        self._precision = np.r_[
            np.zeros(self.width), slope_sd**-2, np.full(own.shape[1], _SHIFT_SD**-2)
        ]

    def start(self) -> Floats:
        return np.concatenate([self._item_start.ravel(), np.zeros(self._basis.shape[1])])

    def split(self, parameters: Floats) -> tuple[Floats, Floats]:
        """The items' rows, and the trait's coefficients."""
        size = self._item_start.size
        return parameters[:size].reshape(self._item_start.shape), parameters[size:]

    def __call__(self, parameters: Floats) -> Evaluation:
        items, trait = self.split(parameters)
        log_chances, log_trait = self._logs(parameters)
        value, counts, at_nodes = self._expected_counts(log_chances, log_trait)
        chances, asked = np.exp(log_chances), counts.sum(axis=1, keepdims=True)
        surplus = counts - asked * chances
        scored = np.arange(self.width) @ surplus
        off_centre = items.copy()
        off_centre[:, self.width] -= items[:, self.width].mean()
        pull = self._precision * off_centre
        of_items = np.hstack([surplus.sum(axis=2), scored @ self._covariates]) - pull

        shares, sizes = np.exp(log_trait), at_nodes.sum(axis=1, keepdims=True)
        expected = (sizes * shares).ravel()
        of_trait = (at_nodes.ravel() - expected) @ self._basis - trait / _TRAIT_SD**2
        means = (shares[:, None] @ self._basis.reshape(*shares.shape, -1))[:, 0]
        spread = (self._basis.T * expected) @ self._basis - (sizes * means).T @ means
        spread += np.eye(len(trait)) / _TRAIT_SD**2
        return Evaluation(
            value - ((pull * off_centre).sum() + trait @ trait / _TRAIT_SD**2) / 2,
            np.concatenate([of_items.ravel(), of_trait]),
            partial(self._em_step, self._information(chances, asked), spread),
        )

    def item_information(self, parameters: Floats) -> Floats:
        """(items, parameters, parameters), were the traits known."""
        log_chances, log_trait = self._logs(parameters)
        asked = self._expected_counts(log_chances, log_trait)[1].sum(axis=1, keepdims=True)
        return self._information(np.exp(log_chances), asked)

    def posteriors(self, parameters: Floats) -> Singles:
        """(rows, nodes)."""
        parts = self._posteriors(*self._logs(parameters), np.ones(len(self.scores)))
        return np.hstack([each[2] for each in parts]).T

    def _indicators(self, rows: slice) -> Singles:
        items, categories = np.nonzero(self.used)
        chosen = self.scores[rows].T[items] == categories[:, None].astype(np.int8)
        return np.asarray(chosen, np.float32, order="C")

    def _rough_items(self, shifts: int) -> Floats:
        """The parameters if the trait were normal among those who chose each category."""
        items, categories = np.nonzero(self.used)
        counts = np.zeros(self.used.shape)
        for _, rows in self._chunks:
            counts[items, categories] += self._indicators(rows) @ self.weights[rows].astype(
                np.float32
            )
        shares = (counts + 0.5 * self.used) / (counts + 0.5 * self.used).sum(axis=1, keepdims=True)
        deviations = np.arange(self.width) - (shares @ np.arange(self.width))[:, None]
        sds = np.sqrt((shares * deviations**2).sum(axis=1, keepdims=True)) + 1e-3
        loading = 0.45 if self.width == 2 else 0.65
        centres = loading * deviations / sds
        weights = np.log(shares + 1e-12) - centres**2 / (2 - 2 * loading**2)
        slopes = np.minimum(loading / (sds * (1 - loading**2)), 2)
        return np.hstack([weights, slopes, np.zeros((len(slopes), shifts))])

    def _logs(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Log chances of (items, categories, groups x nodes), and of the (groups, nodes)."""
        items, trait = self.split(parameters)
        logits = (items[:, self.width :] @ self._covariates.T)[:, None] * np.arange(self.width)[
            :, None
        ]
        logits += np.where(self.used, items[:, : self.width], _NEVER)[:, :, None]
        density = (self._basis @ trait).reshape(self.groups, -1) - NODES**2 / 2
        return _normalized(logits), _normalized(density)

    def _posteriors(
        self, log_chances: Floats, log_trait: Floats, weights: Floats
    ) -> Iterator[tuple[int, Singles, Singles, float]]:
        """Each chunk's group, indicators, weighted (nodes, rows) posteriors and log-likelihood."""
        table = log_chances[self.used].astype(np.float32).reshape(-1, *log_trait.shape)
        for at, (group, rows) in enumerate(self._chunks):
            chosen = self._kept[at] if self._kept else self._indicators(rows)
            joint = table[:, group].T @ chosen
            joint += log_trait[group, :, None].astype(np.float32)
            highest = joint.max(axis=0)
            joint -= highest
            # Far smaller terms would be denormal numbers, which are slow.
            np.exp(np.maximum(joint, -40, out=joint), out=joint)
            added = joint.sum(axis=0)
            joint *= (weights[rows] / added).astype(np.float32)
            yield group, chosen, joint, weights[rows] @ highest + weights[rows] @ np.log(added)

    def _expected_counts(
        self, log_chances: Floats, log_trait: Floats
    ) -> tuple[float, Floats, Floats]:
        value, at_nodes = 0.0, np.zeros(log_trait.shape)
        of_used = np.zeros((self.used.sum(), *log_trait.shape))
        for group, chosen, posteriors, added in self._posteriors(
            log_chances, log_trait, self.weights
        ):
            value += added
            of_used[:, group] += chosen @ posteriors.T
            at_nodes[group] += posteriors.sum(axis=1)
        counts = np.zeros(log_chances.shape)
        counts[self.used] = of_used.reshape(len(of_used), -1)
        return value, counts, at_nodes

    def _information(self, chances: Floats, asked: Floats) -> Floats:
        width, scores, covariates = self.width, np.arange(self.width), self._covariates
        expected = asked * chances
        deviations = scores[:, None] - (scores @ chances)[:, None]
        crossed = expected * deviations
        blocks = np.empty((len(chances), len(self._precision), len(self._precision)))
        blocks[:, :width, :width] = -expected @ chances.swapaxes(1, 2)
        blocks[:, scores, scores] += expected.sum(axis=2) + 1e-2  # the weights' origin is free
        blocks[:, :width, width:] = crossed @ covariates
        blocks[:, width:, :width] = blocks[:, :width, width:].swapaxes(1, 2)
        blocks[:, width:, width:] = ((scores @ crossed)[:, None] * covariates.T) @ covariates
        return np.asarray(blocks + np.diag(self._precision))

    def _em_step(self, blocks: Floats, spread: Floats, gradient: Floats) -> Floats:
        items, trait = self.split(gradient)
        steps = np.linalg.solve(blocks, items[:, :, None]).ravel(), np.linalg.solve(spread, trait)
        return np.concatenate(steps)


def _normalized(logits: Floats) -> Floats:
    logits = logits - logits.max(axis=1, keepdims=True)
    return np.asarray(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))
