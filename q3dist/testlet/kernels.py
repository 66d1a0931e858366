"""The compiled sums: marginal likelihood with its gradient, and posterior moments.

Given the trait, blocks are independent. Each cell's likelihood is integrated over its block's
effect once for every trait node, and a person's likelihood is a product of rows of that table.
"""

import math
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Floats
from q3dist.engine.compiling import kernel, summing_step
from q3dist.testlet.quadrature import EffectRule, TraitRule, effect_rule, trait_rule
from q3dist.testlet.tally import CellBatch, Items

_TINY = 1e-280


class ItemCurves(NamedTuple):
    """A block's items at each point. The last row of a per-item table is the block's sum."""

    probabilities: Floats  # (categories, points)
    log_normalizers: Floats  # (items + 1, points)
    means: Floats  # (items + 1, points)


class Block(NamedTuple):
    rule: EffectRule
    curves: ItemCurves
    first_cell: int
    likelihoods: Floats  # (cells, points), each row scaled to a maximum of 1


@summing_step
def _curves(items: Items, block: int, log_weights: Floats, points: Floats) -> ItemCurves:
    first_item = items.block_starts[block]
    n_items = items.block_starts[block + 1] - first_item
    starts, scores = items.category_starts[first_item:], items.category_scores
    probabilities = np.empty((starts[n_items] - starts[0], len(points)))
    log_normalizers = np.zeros((n_items + 1, len(points)))
    means = np.zeros((n_items + 1, len(points)))
    largest, total = np.empty(len(points)), np.empty(len(points))
    for item in range(n_items):
        for e in range(len(points)):
            largest[e], total[e] = -np.inf, 0.0
        for k in range(starts[item], starts[item + 1]):
            for e in range(len(points)):
                largest[e] = max(largest[e], log_weights[k] + scores[k] * points[e])
        for k in range(starts[item], starts[item + 1]):
            row = probabilities[k - starts[0]]
            for e in range(len(points)):
                exponent = log_weights[k] + scores[k] * points[e] - largest[e]
                row[e] = math.exp(exponent) if exponent < 0 else 1.0
                total[e] += row[e]
        for k in range(starts[item], starts[item + 1]):
            row = probabilities[k - starts[0]]
            for e in range(len(points)):
                row[e] /= total[e]
                means[item, e] += scores[k] * row[e]
        for e in range(len(points)):
            log_normalizers[item, e] = largest[e] + math.log(total[e])
            log_normalizers[n_items, e] += log_normalizers[item, e]
            means[n_items, e] += means[item, e]
    return ItemCurves(probabilities, log_normalizers, means)


@summing_step
def _sum_over_mask(batch: CellBatch, mask: int, per_item: Floats, total: Floats) -> None:
    for e in range(len(total)):
        total[e] = 0.0
    for term in range(batch.term_starts[mask], batch.term_starts[mask + 1]):
        item, sign = batch.terms[term], float(batch.signs[term])
        for e in range(len(total)):
            total[e] += sign * per_item[item, e]


@summing_step
def _tabulate_block(
    batch: CellBatch,
    block: int,
    rule: EffectRule,
    curves: ItemCurves,
    table: Floats,
    log_scales: Floats,
) -> Block:
    """Fill the block's rows of `table`: each cell's scaled likelihood at each trait node."""
    points, starts, weights = rule
    masks = range(batch.mask_starts[block], batch.mask_starts[block + 1])
    first_cell = batch.cell_starts[masks.start]
    likelihoods = np.empty((batch.cell_starts[masks.stop] - first_cell, len(points)))
    log_normalizer = np.empty(len(points))
    for mask in masks:
        _sum_over_mask(batch, mask, curves.log_normalizers, log_normalizer)
        for cell in range(batch.cell_starts[mask], batch.cell_starts[mask + 1]):
            row, score, largest = likelihoods[cell - first_cell], batch.cell_scores[cell], -np.inf
            for e in range(len(points)):
                row[e] = score * points[e] - log_normalizer[e]
                largest = max(largest, row[e])
            log_scales[cell] = largest
            for e in range(len(points)):
                row[e] = math.exp(row[e] - largest) if row[e] - largest > -500 else 0.0
            for node in range(len(starts)):
                total, start = _TINY, starts[node]
                for k in range(weights.shape[1]):
                    # An unsigned index spares the test for a negative one, so this vectorizes.
                    total += weights[node, k] * row[np.uint64(start + k)]
                table[cell, node] = total
    return Block(rule, curves, first_cell, likelihoods)


@summing_step
def _trait_posterior(
    batch: CellBatch,
    profile: int,
    prior: Floats,
    table: Floats,
    log_scales: Floats,
    posterior: Floats,
) -> float:
    """Fill `posterior` for one profile, and return its log likelihood."""
    log_scale, total = 0.0, 1.0
    for node in range(len(prior)):
        posterior[node] = prior[node]
    for block in range(batch.profiles.shape[1]):
        cell = batch.profiles[profile, block]
        if cell < 0:
            continue
        if total < 1e-20:  # rescale long before a product could underflow
            log_scale += math.log(total)
            for node in range(len(prior)):
                posterior[node] /= total
        log_scale += log_scales[cell]
        total = 0.0
        for node in range(len(prior)):
            posterior[node] *= table[cell, node]
            total += posterior[node]
    scale = 1 / total
    for node in range(len(prior)):
        posterior[node] *= scale
    return log_scale + math.log(total)


@summing_step
def _spread_over_points(
    batch: CellBatch, number: int, block: Block, table: Floats, persons: Floats
) -> tuple[Floats, float]:
    """The persons expected at each point for each term, and their squared score residuals."""
    points, starts, weights = block.rule
    exposure = np.zeros(block.curves.means.shape)
    mean, in_cell, in_mask = np.empty(len(points)), np.empty(len(points)), np.empty(len(points))
    squares = 0.0
    for mask in range(batch.mask_starts[number], batch.mask_starts[number + 1]):
        _sum_over_mask(batch, mask, block.curves.means, mean)
        for e in range(len(points)):
            in_mask[e] = 0.0
        for cell in range(batch.cell_starts[mask], batch.cell_starts[mask + 1]):
            for e in range(len(points)):
                in_cell[e] = 0.0
            for node in range(len(starts)):
                if persons[cell, node] > 1e-14:
                    share, start = persons[cell, node] / table[cell, node], starts[node]
                    for k in range(weights.shape[1]):
                        in_cell[np.uint64(start + k)] += share * weights[node, k]
            row, score = block.likelihoods[cell - block.first_cell], batch.cell_scores[cell]
            for e in range(len(points)):
                in_mask[e] += in_cell[e] * row[e]
                squares += in_cell[e] * row[e] * (score - mean[e]) ** 2
        for term in range(batch.term_starts[mask], batch.term_starts[mask + 1]):
            item, sign = batch.terms[term], float(batch.signs[term])
            for e in range(len(points)):
                exposure[item, e] += sign * in_mask[e]
    return exposure, squares


@summing_step
def _add_expected_counts(
    items: Items, number: int, curves: ItemCurves, exposure: Floats, expected: Floats
) -> float:
    """Add the block's expected category counts, and return the expected squared residuals."""
    starts = items.category_starts[items.block_starts[number] :]
    n_items, squares = len(exposure) - 1, 0.0
    for item in range(n_items):
        for k in range(starts[item], starts[item + 1]):
            row, score, count = curves.probabilities[k - starts[0]], items.category_scores[k], 0.0
            for e in range(len(row)):
                persons = (exposure[item, e] + exposure[n_items, e]) * row[e]
                count += persons
                squares += persons * (score - curves.means[item, e]) ** 2
            expected[k] += count
    return squares


@summing_step
def _sum_over_persons(
    batch: CellBatch, trait: TraitRule, table: Floats, log_scales: Floats, persons: Floats
) -> tuple[float, float]:
    """Fill the persons of each cell at each node. Return the log likelihood and its slope."""
    nodes, prior, variance = trait
    posterior = np.empty(len(nodes))
    log_likelihood, excess, prior_square = 0.0, 0.0, 0.0
    for node in range(len(nodes)):
        prior_square += prior[node] * nodes[node] ** 2
    for profile in range(len(batch.profiles)):
        count, square = batch.profile_counts[profile], 0.0
        log_likelihood += count * _trait_posterior(
            batch, profile, prior, table, log_scales, posterior
        )
        for node in range(len(nodes)):
            square += posterior[node] * (nodes[node] ** 2 - prior_square)
        excess += count * square
        for block in range(batch.profiles.shape[1]):
            cell = batch.profiles[profile, block]
            if cell >= 0:
                for node in range(len(nodes)):
                    persons[cell, node] += count * posterior[node]
    return log_likelihood, excess / (2 * variance**2)


@summing_step
def _fill_effect_moments(block: Block, nodes: Floats, table: Floats, moments: Floats) -> None:
    """The mean and mean square of the block's effect, given each cell and trait node."""
    points, starts, weights = block.rule
    for row in range(len(block.likelihoods)):
        cell = block.first_cell + row
        for node in range(len(nodes)):
            first, second = 0.0, 0.0
            for k in range(weights.shape[1]):
                effect = points[starts[node] + k] - nodes[node]
                weight = weights[node, k] * block.likelihoods[row, starts[node] + k]
                first += weight * effect
                second += weight * effect**2
            moments[0, cell, node] = first / table[cell, node]
            moments[1, cell, node] = second / table[cell, node]


@summing_step
def _fill_posterior_moments(
    batch: CellBatch, trait: TraitRule, table: Floats, given_trait: Floats, moments: Floats
) -> None:
    """Average over each profile's posterior. A block without an answer is left as it is."""
    posterior, any_scales = np.empty(len(trait.nodes)), np.empty(len(table))
    for profile in range(len(batch.profiles)):
        _trait_posterior(batch, profile, trait.weights, table, any_scales, posterior)
        for node in range(len(posterior)):
            moments[0, profile, 0] += posterior[node] * trait.nodes[node]
            moments[1, profile, 0] += posterior[node] * trait.nodes[node] ** 2
        for number in range(batch.profiles.shape[1]):
            cell = batch.profiles[profile, number]
            for power in range(2 * (cell >= 0)):
                total = 0.0
                for node in range(len(posterior)):
                    total += posterior[node] * given_trait[power, cell, node]
                moments[power, profile, number + 1] = total


@kernel
def add_likelihood(
    items: Items,
    batch: CellBatch,
    log_weights: Floats,
    variances: Floats,
    information: Floats,
    refinement: int,
    expected: Floats,
    slopes: Floats,
    moments: Floats,
) -> float:
    """A batch's log likelihood, less the sum of its responses' log weights.

    Adds the expected count of each category to `expected`, and the derivative by each variance to
    `slopes`. A block's is half the expected second derivative by its effect (the heat equation),
    which also holds at a variance of zero.

    Unless it is empty, `moments`, (2, profiles, 1 + blocks), gets the posterior mean and mean
    square of the trait and of each effect. A second kernel would compile the shared steps again.
    """
    trait = trait_rule(variances, information, refinement)
    table = np.empty((len(batch.cell_scores), len(trait.nodes)))
    log_scales, persons = np.empty(len(table)), np.zeros(table.shape)
    given_trait = np.empty((len(moments), len(table), len(trait.nodes)))
    blocks = []
    for number in range(len(variances) - 1):
        rule = effect_rule(trait.nodes, variances[number + 1], information[number], refinement)
        curves = _curves(items, number, log_weights, rule.points)
        blocks.append(_tabulate_block(batch, number, rule, curves, table, log_scales))
    log_likelihood, slope = _sum_over_persons(batch, trait, table, log_scales, persons)
    slopes[0] += slope
    for number in range(len(blocks)):
        block = blocks[number]
        exposure, squares = _spread_over_points(batch, number, block, table, persons)
        by_chance = _add_expected_counts(items, number, block.curves, exposure, expected)
        slopes[number + 1] += (squares - by_chance) / 2
        if len(moments):
            _fill_effect_moments(block, trait.nodes, table, given_trait)
    if len(moments):
        _fill_posterior_moments(batch, trait, table, given_trait, moments)
    return log_likelihood
