"""Parts of sentences that the verdict and the results paragraph share."""

import math
from collections.abc import Iterable, Sequence

from q3dist.diagnostics.findings import DISCRIMINATION, GROUP, OTHER_PAIRS, Pair
from q3dist.diagnostics.result import Analysis
from q3dist.report.numbers import decimal, first_few
from q3dist.wording import listing

MOST_NAMED = 8
_FEW_NAMED = 5  # of a longer list, so that "and 1 more" never hides a single name


def pair_name(pair: Pair) -> str:
    return " & ".join(pair.items)


def _how_many(names: Sequence[str]) -> int:
    return MOST_NAMED if len(names) <= MOST_NAMED else _FEW_NAMED


def pair_names(pairs: Iterable[Pair]) -> str:
    names = [pair_name(pair) for pair in pairs]
    return first_few(names, _how_many(names))


def item_names(names: Sequence[str]) -> str:
    return listing(names, _how_many(names))


def cause(analysis: Analysis, reason: str | None) -> str:
    """What explains a finding, as the subject of a sentence."""
    if reason == GROUP and analysis.group:
        return f"the difference by {analysis.group.by}"
    return "stronger dependence elsewhere" if reason == OTHER_PAIRS else "unequal discrimination"


def explained_pairs(analysis: Analysis) -> dict[str, list[Pair]]:
    """By reason, for the reasons that apply."""
    explained = analysis.explained
    by_reason = {
        reason: [pair for pair in explained if pair.explained_by == reason]
        for reason in (DISCRIMINATION, GROUP, OTHER_PAIRS)
    }
    return {reason: pairs for reason, pairs in by_reason.items() if pairs}


def d_phrase(pair: Pair, joint: str = ", ") -> str:
    """To follow another figure; empty if d has no estimate."""
    if math.isnan(pair.d):
        return ""
    d, low, high = (decimal(value, 2) for value in (pair.d, pair.d_low, pair.d_high))
    return f"{joint}d = {d} logits, 95% CI {low} to {high}"


def slope_phrase(analysis: Analysis) -> str:
    """The items that discriminate more or less, with their relative slopes. Empty if none does."""
    if (found := analysis.discrimination) is None:
        return ""
    sides = [
        f"{word} for {item_names([f'{item} ({decimal(found.slopes[item], 1)})' for item in items])}"
        for word, items in (("higher", found.higher), ("lower", found.lower))
        if items
    ]
    return ", and ".join(sides)


def group_phrase(analysis: Analysis) -> str:
    """The items that differ between the groups. Empty if none does."""
    differences = [
        f'{each.item} is {decimal(each.logits, 2)} logits higher for "{each.easier_for}" than for '
        f'"{each.harder_for}"'
        for each in (analysis.group.differences if analysis.group else ())
    ]
    return first_few(differences, _how_many(differences))


def sides_phrase(analysis: Analysis) -> str:
    first, second = analysis.dimension.sides if analysis.dimension else ((), ())
    return f"{item_names(first)} against {item_names(second) or 'the other items'}"


def detectable_phrase(analysis: Analysis) -> str:
    """What the data would have shown with 80% power, to follow "would have shown"."""
    found = analysis.detectable
    if found is None or found.dependence is None:
        return ""
    return (
        f"a dependence of about {found.dependence:.2g} logits (a Q3 {decimal(found.excess, 2)} "
        "above chance) between two items of middling difficulty"
    )
