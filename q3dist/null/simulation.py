"""Null distributions for a design, or for given thresholds and persons."""

from collections.abc import Sequence
from dataclasses import astuple, replace

import numpy as np

from q3dist import limits
from q3dist.arrays import Floats
from q3dist.errors import InputError, whole_number
from q3dist.method import RESIDUALS, Q3Method, Sampling
from q3dist.null.blocks import BlockMapper, map_in_turn
from q3dist.null.design import Design, check_size, check_threshold_range
from q3dist.null.distribution import NullDistribution


def check_testable(persons: int, method: Q3Method) -> None:
    if persons < method.min_pair_n:
        raise InputError(
            f"No pair can be tested with {persons} persons: a pair needs at least "
            f"{method.min_pair_n} (min_pair_n)."
        )


def _simulate(
    thresholds: Sequence[Floats] | Floats,
    centres: Floats,
    design: Design | None,
    method: Q3Method,
    residuals: Sequence[str],
    sampling: Sampling,
    map_blocks: BlockMapper,
) -> dict[str, NullDistribution]:
    # Imported here so that a lookup which finds its answer never loads numba.
    from q3dist.engine.layout import complete_layout
    from q3dist.engine.parameters import for_kernels, log_weights_from
    from q3dist.engine.sources import Source
    from q3dist.null.runs import Extremes, Run, rules_for

    check_testable(len(centres), method)
    layout = complete_layout(np.array([len(steps) for steps in thresholds]), len(centres))
    sd = design.person_sd if design else 0.0
    source = Source(layout, for_kernels(log_weights_from(thresholds)), centres, sd)
    condition = astuple(design.canonical()) if design else ()
    key = tuple(round(number * 1e6) % 2**32 for number in condition)
    run = Run.of(
        source, rules_for(method, residuals=residuals), sampling.replicates, sampling.seed, key
    )
    extremes = Extremes.joined(list(map_blocks(run.extremes, run.tasks(), label="Simulating")))
    return {
        name: run.distribution(extremes, replace(method, residuals=name), kind=kind, design=design)
        for kind, name in enumerate(residuals)
    }


def simulate_residual_types(
    design: Design,
    method: Q3Method,
    sampling: Sampling,
    map_blocks: BlockMapper = map_in_turn,
    residuals: Sequence[str] = RESIDUALS,
) -> dict[str, NullDistribution]:
    """The design's null under each residual type, from the same draws as separate calls."""
    centres = np.full(design.n, abs(design.targeting))
    return _simulate(design.thresholds(), centres, design, method, residuals, sampling, map_blocks)


def simulate_design(
    design: Design,
    method: Q3Method,
    sampling: Sampling,
    map_blocks: BlockMapper = map_in_turn,
) -> NullDistribution:
    """The null distribution of a design."""
    return simulate_residual_types(
        design,
        method,
        sampling,
        map_blocks=map_blocks,
        residuals=[method.residuals],
    )[method.residuals]


def check_parameters(thresholds: Sequence[Floats], persons: Floats) -> None:
    """Refuse thresholds and person locations that cannot be simulated."""
    whole_number("The number of items", len(thresholds), limits.MIN_ITEMS, limits.MAX_ITEMS)
    whole_number("The number of persons", len(persons), 3, limits.MAX_PERSONS)
    for item, steps in enumerate(thresholds, start=1):
        name = f"The number of thresholds of item {item}"
        whole_number(name, len(steps), 1, limits.MAX_CATEGORIES - 1)
    pooled = np.concatenate(thresholds)
    check_size(len(persons), len(thresholds), len(pooled))
    if not (np.isfinite(pooled).all() and np.isfinite(persons).all()):
        raise InputError("Every threshold and person location must be a finite number.")
    check_threshold_range(float(np.ptp(pooled)))
    farthest = persons[np.abs(persons - pooled.mean()).argmax()]
    if abs(farthest - pooled.mean()) > limits.THRESHOLD_RANGE:
        raise InputError(
            f"The person location {farthest:g} is over {limits.THRESHOLD_RANGE:g} logits from the "
            "items. Persons and thresholds must be logits on one scale, with no missing codes."
        )


def simulate_parameters(
    thresholds: Sequence[Floats],
    persons: Floats,
    method: Q3Method,
    sampling: Sampling,
    map_blocks: BlockMapper = map_in_turn,
) -> NullDistribution:
    """The null distribution at fixed thresholds and person locations: the plug-in bootstrap."""
    check_parameters(thresholds, persons)
    pooled = np.concatenate(thresholds)
    middle = (pooled.min() + pooled.max()) / 2
    return _simulate(
        [steps - middle for steps in thresholds],
        np.sort(persons) - middle,
        None,
        method,
        [method.residuals],
        sampling,
        map_blocks,
    )[method.residuals]
