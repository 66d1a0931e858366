"""How much of each Q3 is due to items that differ in discrimination, or between groups."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from q3dist.arrays import Flags, Floats, Ints
from q3dist.diagnostics.findings import Discrimination, GroupDifference, Grouping
from q3dist.diagnostics.sample import LARGE_KEY, Sample
from q3dist.engine.fitting import fit_identified
from q3dist.engine.generators import Generator
from q3dist.engine.pipeline import Pipeline
from q3dist.engine.streams import new_stream
from q3dist.explanations.generator import independent_items
from q3dist.explanations.labels import Split
from q3dist.explanations.leverage import estimation_widths
from q3dist.explanations.slopes import SlopeFit, fit_slopes
from q3dist.limits import MIN_REPLICATES
from q3dist.null.absorbing import absorbing_generator
from q3dist.null.pairs import Bootstrap, pair_moments
from q3dist.null.runs import Run

_MOST_FITS = 3
_LARGE_TIMES, _LARGE_CELLS = 12, 2**24
# The rise is estimated, by a model that is itself approximate. Both errors grow with its size.
MARGIN = 1.1
# An item is named if it is this many standard errors out, and by an amount that matters.
_CLEARLY, _NOTABLE_RATIO, _NOTABLE_LOGITS = 2.5, 1.25, 0.3
NO_GROUP = "(none)"


@dataclass(frozen=True, eq=False)
class Simulated:
    """Locally independent data from a `SlopeFit`, and each pair's mean Q3 in them."""

    sample: Sample
    fit: SlopeFit
    expected: Floats

    @cached_property
    def large(self) -> Sample:
        """One such data set, several times the size of the observed."""
        sample, items = self.sample, np.arange(len(self.fit.slopes))
        times = min(max(_LARGE_CELLS // sample.scores.size, 1), _LARGE_TIMES)
        held = np.isin(items, sample.filters.questions)
        generator = _generator(sample, self.fit, items, held).repeated(times)
        pipeline = Pipeline(generator.layout, sample.fit.method)
        pipeline.draw_from(generator)
        scores = pipeline.draw(new_stream(sample.sampling.seed, (LARGE_KEY,)))
        sampling = replace(sample.sampling, replicates=max(sample.few // times, MIN_REPLICATES))
        fit = fit_identified(scores, sample.tops, sample.fit.method)
        return Sample(scores, fit, None, sampling, sample.map_blocks)


class Shift(NamedTuple):
    """Each pair's mean Q3 in locally independent data that misfit, less that in Rasch data."""

    raw: Floats
    rise: Floats  # of Q3 less the mean Q3; a fall counts as 0, since a retest adds no flag
    widths: Floats  # the ratio of the SDs, likewise at least 1
    simulated: Simulated | None = None

    def retest(self, bootstrap: Bootstrap) -> Floats:
        return bootstrap.p_adjusted_less(self.rise, self.widths)

    def absorbing(self, held: Ints, groups: Sequence[Ints], wanted: Flags, label: str) -> "Shift":
        """The shift of the `wanted` pairs against a generator that keeps some items as they are.

        It keeps their misfit too. So if the other items fit, pairs of those need no shift at all.
        """
        if self.simulated is None:
            return self
        sample, fit = self.simulated.sample, self.simulated.fit
        free = ~np.isin(np.arange(len(fit.slopes)), np.concatenate([held, *groups]))
        fitting = free[sample.pair_items].all(axis=1) & (not groups and not fit.differ_among(free))
        rise = self.rise
        if (wanted & ~fitting).any():
            large = self.simulated.large
            generator = absorbing_generator(large.scores, large.fit, held, groups)
            run = Run.of(generator, large.fit.method, large.sampling, key=(LARGE_KEY, len(held)))
            raw = self.simulated.expected - pair_moments(run, large.map_blocks, label)[0]
            raw = np.where(sample.pairs_among(sample.filters.questions), self.raw, raw)
            rise = _rise(np.where(np.isnan(sample.fit.q3), np.nan, raw))
        return self._replace(rise=rise * ~fitting, widths=np.where(fitting, 1, self.widths))


def _rise(raw: Floats) -> Floats:
    mean = np.nansum(raw) / max(np.isfinite(raw).sum(), 1)
    return MARGIN * np.fmax(raw - mean, 0)


class Misfit(NamedTuple):
    by_slopes: Shift
    in_all: Shift  # with the group's part
    slopes: SlopeFit | None = None
    groups: SlopeFit | None = None

    @classmethod
    def none(cls, pairs: int) -> "Misfit":
        nothing = Shift(np.zeros(pairs), np.zeros(pairs), np.ones(pairs))
        return cls(nothing, nothing)


def measure_misfit(
    sample: Sample,
    first: Bootstrap,
    alpha: float,
    group: Split | None,
    scale_stands: Callable[[Shift], bool],
) -> Misfit:
    """Fit with the flagged pairs absorbed, then again without those that the fit explains.

    Absorbing costs precision, so it is kept to the pairs that need it. If nothing stands out under
    the Rasch model, there is nothing to explain, and only the groups are compared.
    """
    flagged = first.p_adjusted <= alpha
    misfit, absorbed = Misfit.none(len(flagged)), flagged
    if not flagged.any() and not scale_stands(misfit.in_all):
        return misfit._replace(groups=group and _fit(sample, np.zeros(0, np.int64), group))
    for _ in range(_MOST_FITS):
        pairs = np.flatnonzero(absorbed)
        strength = first.studentized_less(misfit.in_all.rise)[pairs]
        misfit = _fit_and_draw(sample, first, pairs[np.argsort(-strength, kind="stable")], group)
        standing = flagged & (misfit.in_all.retest(first) <= alpha)
        if (standing == absorbed).all() or not (standing.any() or scale_stands(misfit.in_all)):
            break
        absorbed = standing
    return misfit


def _fit(sample: Sample, pairs: Ints, group: Split | None) -> SlopeFit:
    group_of = group and np.unique(group.of_person, return_inverse=True)[1]
    fit = fit_slopes(sample.scores, sample.tops, sample.pair_items[pairs], group_of)
    return fit.clustered(sample.design_effect)


def _fit_and_draw(sample: Sample, first: Bootstrap, pairs: Ints, group: Split | None) -> Misfit:
    """Where items do not differ beyond chance, the shift would be noise that only costs power."""
    slopes, groups = _fit(sample, pairs, None), group and _fit(sample, pairs, group)
    shift = Misfit.none(len(first.sds)).in_all
    if slopes.slopes_differ:
        shift = _shift(sample, first, slopes, "Allowing for unequal discrimination")
    if groups and groups.groups_differ:
        return Misfit(
            shift, _shift(sample, first, groups, "Allowing for the group"), slopes, groups
        )
    return Misfit(shift, shift, slopes, groups)


def _shift(sample: Sample, first: Bootstrap, fit: SlopeFit, label: str) -> Shift:
    observed = sample.fit.q3
    expected, sds = sample.moments(partial(_generator, sample, fit), label)
    under_rasch = observed - np.nanmean(observed) - first.distances + first.null_mean_q3
    raw = expected - under_rasch
    # Less its simulation error, since only a ratio above 1 counts.
    widths = np.fmax(sds / first.sds - sample.few**-0.5, 1) * estimation_widths(fit)
    return Shift(np.nan_to_num(raw), _rise(raw), widths, Simulated(sample, fit, expected))


def _generator(sample: Sample, fit: SlopeFit, items: Ints, held: Flags) -> Generator:
    return independent_items(fit, sample.scores, sample.tops, held, items)


def describe_slopes(fit: SlopeFit, names: tuple[str, ...], blamed: Flags) -> Discrimination:
    """`blamed` items are in a pair that discrimination explains, and are always named."""
    typical = max(float(np.median(np.abs(fit.slopes))), 1e-6)
    ratios = fit.slopes / typical
    clear = np.abs(fit.slopes - typical) > _CLEARLY * fit.slope_errors
    notable = (ratios > _NOTABLE_RATIO) | (ratios < 1 / _NOTABLE_RATIO)
    order = np.argsort(ratios, kind="stable")
    named = order[(blamed | (clear & notable & fit.slopes_differ))[order]]
    return Discrimination(
        slopes=dict(zip(names, ratios.tolist(), strict=True)),
        higher=tuple(names[item] for item in named[::-1] if ratios[item] > 1),
        lower=tuple(names[item] for item in named if ratios[item] < 1),
    )


def describe_groups(fit: SlopeFit, group: Split, names: tuple[str, ...], blamed: Flags) -> Grouping:
    """For each item, the two groups that it most clearly sets apart."""
    numbers, sizes = np.unique(group.of_person, return_counts=True)
    labels = [group.labels[number] if number >= 0 else NO_GROUP for number in numbers]
    logits, errors = fit.group_contrasts()
    clarity = (logits / errors).reshape(-1, len(names))
    # The more contrasts there are to choose from, the clearer the clearest must be.
    needed = np.sqrt(_CLEARLY**2 + 2 * np.log(len(labels) * (len(labels) - 1) / 2))
    found = []
    for item, best in enumerate(clarity.argmax(axis=0)):
        easier, harder = divmod(best, len(labels))
        size = float(logits[easier, harder, item])
        clear = fit.groups_differ and clarity[best, item] > needed
        if blamed[item] or (clear and size >= _NOTABLE_LOGITS):
            found.append(GroupDifference(names[item], labels[easier], labels[harder], size))
    found.sort(key=lambda difference: -difference.logits)
    return Grouping(group.by, dict(zip(labels, sizes.tolist(), strict=True)), tuple(found))
