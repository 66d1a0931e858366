"""The marginal likelihood as a function of one vector, with starting values and a Hessian.

The vector holds the log weight of each used category but an item's lowest, then the variances:
the trait's and each testlet's. A variance v enters as log(1 + v / e), where e is about the error
variance of what it measures. The likelihood is close to quadratic in that, and zero stays zero.
"""

import numpy as np

from q3dist.arrays import Floats
from q3dist.engine.parameters import category_chances
from q3dist.testlet.kernels import add_likelihood
from q3dist.testlet.search import Point
from q3dist.testlet.tally import Tally

MAX_VARIANCE = 100.0  # items that copy each other have no finite estimate

_ROUGH_NODES = np.linspace(-4, 4, 33)
_ROUGH_WEIGHTS = np.exp(-(_ROUGH_NODES**2) / 2) / np.exp(-(_ROUGH_NODES**2) / 2).sum()


class MarginalLikelihood:
    """Minus the log likelihood of a tally, on nodes whose step is halved `refinement` times."""

    def __init__(self, tally: Tally, refinement: int = 0) -> None:
        self.tally, self.refinement = tally, refinement
        self.n_variances = tally.n_testlets + 1
        self._used = tally.counts > 0
        self._free = self._used & (self._used.cumsum(axis=1) > 1)
        self._free_among_used = np.flatnonzero(self._free[self._used])
        self._free_counts = tally.counts[self._free]
        self._errors = 1.5 / np.maximum(tally.information[np.r_[-1, : tally.n_testlets]], 0.25)
        self.ceilings = self.to_coordinates(np.full(self.n_variances, MAX_VARIANCE))

    def to_coordinates(self, variances: Floats) -> Floats:
        return np.log1p(variances / self._errors)

    def to_variances(self, position: Floats) -> Floats:
        return np.asarray(self._errors * np.expm1(position[-self.n_variances :]))

    def log_weights(self, position: Floats) -> Floats:
        """(items, categories) in the tally's order; minus infinity where nobody answered so."""
        table = np.where(self._used, 0.0, -np.inf)
        table[self._free] = position[: -self.n_variances]
        return table

    def __call__(self, position: Floats, moments: list[Floats] | None = None) -> Point:
        """The value and gradient. Each batch's posterior moments are appended to `moments`."""
        tally, log_weights = self.tally, np.zeros(len(self.tally.items.category_scores))
        log_weights[self._free_among_used] = position[: -self.n_variances]
        variances = np.append(self.to_variances(position), 0)  # the last block has no effect
        parameters = log_weights, variances, tally.information, self.refinement
        expected, slopes = np.zeros(len(log_weights)), np.zeros(len(variances))
        value = -float(self._free_counts @ position[: -self.n_variances])
        for batch in tally.batches:
            own = np.zeros((0 if moments is None else 2, len(batch.profiles), len(variances)))
            own[1:, :, 1:] = variances[1:]
            value -= add_likelihood(tally.items, batch, *parameters, expected, slopes, own)
            if moments is not None:
                moments.append(own[:, batch.person_profiles, :-1])
        by_weights = expected[self._free_among_used] - self._free_counts
        by_variances = -slopes[:-1] * (variances[:-1] + self._errors)
        return Point(position, value, np.concatenate((by_weights, by_variances)))

    def posterior(self, position: Floats) -> tuple[Floats, Floats]:
        """Posterior means and variances, (persons, dimensions)."""
        moments: list[Floats] = []
        self(position, moments)
        means, squares = np.concatenate(moments, axis=1)
        return means, np.maximum(squares - means**2, 0)

    def _rough_probabilities(self, log_weights: Floats, variances: Floats) -> Floats:
        totals = variances[0] + np.append(variances[1:], 0)[self.tally.item_blocks]
        chances = category_chances(log_weights, np.outer(_ROUGH_NODES, np.sqrt(totals)))
        return chances.transpose(1, 2, 0)

    def start(self, variances: Floats) -> Floats:
        """A position with these variances that roughly gives the observed category shares."""
        counts = self.tally.counts
        shares = counts / counts.sum(axis=1, keepdims=True)
        log_weights = np.log(shares, where=self._used, out=np.full(shares.shape, -np.inf))
        for _ in range(6):
            fitted = self._rough_probabilities(log_weights, variances) @ _ROUGH_WEIGHTS
            log_weights[self._used] += np.log(shares[self._used] / fitted[self._used])
        lowest = log_weights[np.arange(len(counts)), self._used.argmax(axis=1)]
        relative = log_weights - lowest[:, None]
        return np.concatenate((relative[self._free], self.to_coordinates(variances)))

    def _weight_covariance(self, position: Floats) -> Floats:
        """The log weights' rough covariance: with the persons known, plus that of their mean."""
        variances, answers = self.to_variances(position), self.tally.counts.sum(axis=1)
        probabilities = self._rough_probabilities(self.log_weights(position), variances)
        probabilities *= self._free[:, :, None]
        weighted = probabilities * _ROUGH_WEIGHTS * answers[:, None, None]
        information = -weighted @ probabilities.transpose(0, 2, 1)
        diagonal = np.arange(self._free.shape[1])
        information[:, diagonal, diagonal] += weighted.sum(axis=2) + 0.01
        items, scores = np.nonzero(self._free)
        within_items = np.linalg.inv(information)[items[:, None], scores[:, None], scores]

        blocks = self.tally.item_blocks[items]
        shifts = scores - self._used.argmax(axis=1)[items]
        takers = np.ones(self.n_variances)
        np.maximum.at(takers, self.tally.item_blocks, answers)
        of_effects = (np.append(variances[1:], 0) / takers)[blocks] * (blocks[:, None] == blocks)
        of_means = (variances[0] / self.tally.n_persons + of_effects) * np.outer(shifts, shifts)
        return np.asarray(within_items * (items[:, None] == items) + of_means)

    def inverse_hessian(self, point: Point) -> Floats:
        """A positive definite approximation. The variances' columns are finite differences."""
        n, nudge = self.n_variances, 0.02
        columns = np.empty((len(point.position), n))
        for dimension in range(n):
            nudged = point.position.copy()
            nudged[dimension - n] += nudge
            columns[:, dimension] = (self(nudged).gradient - point.gradient) / nudge
        covariance = self._weight_covariance(point.position)
        follow = np.vstack((-covariance @ columns[:-n], np.eye(n)))
        profiled = columns.T @ follow
        curvatures, axes = np.linalg.eigh((profiled + profiled.T) / 2)
        curvatures = np.maximum(np.abs(curvatures), 1e-3 * np.abs(curvatures).max() + 0.1)
        scaled = follow @ axes / np.sqrt(curvatures)
        inverse = scaled @ scaled.T
        inverse[:-n, :-n] += covariance
        return np.asarray(inverse)
