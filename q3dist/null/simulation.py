"""Null distributions for a design, or for given thresholds and persons."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import TYPE_CHECKING

import numpy as np

from q3dist import limits
from q3dist.arrays import Floats
from q3dist.errors import InputError, Setting, whole_number
from q3dist.method import Q3Method, Sampling
from q3dist.null.blocks import BlockMapper, map_in_turn
from q3dist.null.design import Design, check_size, check_threshold_range
from q3dist.null.distribution import NullDistribution

if TYPE_CHECKING:
    from q3dist.engine.generators import Generator


def check_testable(persons: int, method: Q3Method, *, stated: bool = False) -> None:
    """`stated` says that the user typed the number of persons."""
    if persons < method.min_pair_n:
        named: list[str | Setting] = [" (", Setting("n"), ")"] if stated else []
        raise InputError(
            f"No pair can be tested with {persons} persons",
            *named,
            f": a pair needs at least {method.min_pair_n} (",
            Setting("min_pair_n"),
            ").",
        )


def at_locations(thresholds: Sequence[Floats] | Floats, centres: Floats, sd: float) -> "Generator":
    """The generator of complete data from persons at `centres`, plus normal noise."""
    # The engine is imported late, so that a lookup which finds its answer never loads numba.
    from q3dist.engine.generators import AtLocations
    from q3dist.engine.layout import complete_layout
    from q3dist.engine.parameters import log_weights_from

    layout = complete_layout(np.array([len(steps) for steps in thresholds]), len(centres))
    return AtLocations(layout, log_weights_from(thresholds), centres, sd)


def generator_of(design: Design) -> "Generator":
    centres = np.full(design.n, abs(design.targeting))
    return at_locations(design.thresholds(), centres, design.person_sd)


def stream_key(design: Design) -> tuple[int, ...]:
    """It depends on the design alone, so every method sees the same data sets."""
    return tuple(round(number * 1e6) % 2**32 for number in astuple(design.canonical()))


def simulate_generator(
    generator: "Generator",
    method: Q3Method,
    sampling: Sampling,
    map_blocks: BlockMapper = map_in_turn,
    design: Design | None = None,
) -> NullDistribution:
    """The null distribution of any generator."""
    from q3dist.null.runs import Run

    check_testable(generator.layout.persons, method, stated=design is not None)
    run = Run.of(generator, method, sampling, stream_key(design) if design else ())
    return run.distribution(
        list(map_blocks(run.summaries, run.tasks(), label="Simulating")), design
    )


def simulate_design(
    design: Design, method: Q3Method, sampling: Sampling, map_blocks: BlockMapper = map_in_turn
) -> NullDistribution:
    """The null distribution of a design."""
    return simulate_generator(generator_of(design), method, sampling, map_blocks, design)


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
    generator = at_locations([steps - middle for steps in thresholds], np.sort(persons) - middle, 0)
    return simulate_generator(generator, method, sampling, map_blocks)
