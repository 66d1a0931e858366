"""The methods and the results of a lookup, for a manuscript."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Final

from q3dist.lookup.answer import CriticalValue
from q3dist.report.lookup.verdict import AXES, MEANINGS, NAMES, checked_phrase, p_phrase, series
from q3dist.report.methods import alpha_phrase, q3_method_sentences
from q3dist.report.numbers import decimal, first_few
from q3dist.version import __version__

if TYPE_CHECKING:
    from q3dist.lookup.matrix import PairOverCutOff

_MOST_PAIRS: Final = 20
_CONCLUSIONS: Final = {
    "dependence": "This is evidence of local dependence",
    "no_evidence": "There was no evidence of local dependence",
    "borderline": "The difference is within the error of the critical value, so no conclusion was "
    "drawn",
    "cannot_detect": "Chance alone can reach the highest possible Q3 in such a sample, so local "
    "dependence could not have been detected",
    "undecided": "No conclusion was drawn, since it depends on",
}
_NEEDS: Final = {
    "program": "how Q3 was computed",
    "extremes": "the treatment of extreme persons",
} | {axis: f"the {words}" for axis, words in AXES.items()}


def methods(found: CriticalValue) -> Iterator[str]:
    name = NAMES[found.statistic]
    yield (
        f"Local dependence was judged by {name}, {MEANINGS[found.statistic]} (Christensen et al., "
        f"2017), against its critical value at {alpha_phrase(found.alpha)} from q3dist "
        f"{__version__}."
    )
    study = "; ".join(found.assumptions[:-1])
    if found.replicates:
        yield (
            f"The null distribution came from {found.replicates:,} simulated data sets (seed "
            f"{found.seed}), under these conditions: {study}."
        )
    else:
        how = "read from" if found.source == "grid" else "interpolated in"
        yield f"It was {how} a table of simulated null distributions, assuming: {study}."
    if found.omitted:
        yield f"Reference values stood in for {series(_NEEDS[axis] for axis in found.omitted)}."
    yield "Each simulated data set was analysed as follows."

    yield from q3_method_sentences(found.method, found.most_categories - 1)
    if found.test and found.test.checked:
        yield (
            f"The conclusion was checked {checked_phrase(found.test)}"
            + ", at the ends of these ranges" * bool(found.omitted)
            + "."
        )


def results(found: CriticalValue, pairs: "Sequence[PairOverCutOff]" = ()) -> Iterator[str]:
    name, test = NAMES[found.statistic], found.test
    critical = (
        f"{decimal(found.value)} ({alpha_phrase(found.alpha)}, 95% error ±{decimal(found.error, 4)}"
        + ", reference design" * bool(found.omitted)
        + ")"
    )
    if test is None:
        yield f"The critical value of {name} was {critical}."
        return
    if test.largest is not None and test.mean is not None:
        yield (
            f"The largest residual correlation was {decimal(test.largest)} and their mean was "
            f"{decimal(test.mean)}."
        )
    side = "exceeded" if found.is_exceeded else "did not exceed"
    yield (
        f"{name} was {decimal(test.observed)}, which {side} the critical value of {critical}, "
        f"{p_phrase(test)}."
    )
    needs = f" {series(_NEEDS[name] for name in test.needs)}" if test.needs else ""
    yield f"{_CONCLUSIONS[test.verdict]}{needs}."
    if pairs and test.verdict == "dependence":
        named = [f"{' and '.join(pair.items)} (Q3 = {decimal(pair.q3)})" for pair in pairs]
        count = "One pair" if len(pairs) == 1 else f"{len(pairs):,} pairs"
        yield f"{count} lay over the cut-off: {first_few(named, _MOST_PAIRS)}."
