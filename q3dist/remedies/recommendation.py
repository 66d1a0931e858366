"""Which model the evidence favours, and why.

Merging keeps every item, so it is the repair of choice. Deleting must earn its place: it may
remove only a few items, all of them in flagged pairs, and may cost next to no reliability.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from q3dist.remedies.model import RemedyModel
from q3dist.wording import counted

MOST_DELETED = 0.25  # of the items
REPEATING_Q3 = 0.7  # the two items share half of their residual variance
MORE_ERROR = 0.1  # a rise in 1 - reliability by this share is a real cost


@dataclass(frozen=True)
class Recommendation:
    """The favoured model's name, whether it passes every check, and why it is favoured."""

    model: str
    fits: bool
    reasons: tuple[str, ...]


def _rank(model: RemedyModel) -> tuple[float, ...]:
    """Orders the deletions, the best first."""
    return model.overstated, bool(model.failures), -model.information.mean


def best_deletion(models: Sequence[RemedyModel]) -> RemedyModel | None:
    return min((model for model in models if model.deleted), key=_rank, default=None)


def _is_less_reliable(model: RemedyModel, other: RemedyModel) -> bool:
    return 1 - model.reliability > (1 + MORE_ERROR) * (1 - other.reliability)


def _why_not_merged(
    original: RemedyModel, merged: RemedyModel, deletion: RemedyModel
) -> str | None:
    """What makes a deletion better than merging, if anything does."""
    if _is_less_reliable(deletion, merged):
        return None
    if all(pair.q3 >= REPEATING_Q3 for pair in original.dependent):
        return "The items all but repeat each other, so one of them is enough."
    if merged.dependent:
        return "Merging leaves dependence, and deleting does not."
    # Items that it leaves together may still inflate its reliability, unseen.
    keeps_one = all(len({*its} - {*deletion.deleted}) == 1 for its in merged.merged.values())
    if keeps_one and _is_less_reliable(merged, deletion):
        return "Merging costs more reliability than deleting."
    if not deletion.failures and merged.merged.keys() & merged.misfitting:
        return "A merged item misfits, whereas the shorter scale passes every check."
    return None


def _choose(models: Sequence[RemedyModel], is_named: bool) -> tuple[RemedyModel, str]:
    original = models[0]
    merged = next((model for model in models if model.kind == "merged"), None)
    if is_named and not merged:  # smaller sums may well be possible
        return original, "The items cannot be merged as they were named."
    confirmed = {item for pair in original.dependent if pair.flagged for item in pair.items}
    deletions = [model for model in models if model.deleted and confirmed >= set(model.deleted)]
    for deletion in sorted(deletions, key=_rank):
        if deletion.overstated or len(deletion.deleted) > MOST_DELETED * len(original.items):
            continue
        if merged and (reason := _why_not_merged(original, merged, deletion)):
            return deletion, reason
        if not merged and not _is_less_reliable(deletion, original):
            return deletion, "The items cannot be merged."
    if merged:
        return merged, "Merging keeps every item's content."
    return original, "The items cannot be merged, and no deletion ends the dependence cheaply."


def _cost(best: RemedyModel, models: Sequence[RemedyModel]) -> list[str]:
    """The reliability of the choice, beside that of the original and of the other repair."""
    original, sentences = models[0], []
    if best is not original:
        inflated = ", when dependence inflated it" * (original.reliability > best.reliability)
        sentences.append(
            f"Reliability is {best.reliability:.2f} after the repair, against "
            f"{original.reliability:.2f} before it{inflated}."
        )
    if best.deleted:
        sentences += [f"Merging would leave {m.reliability:.2f}." for m in models if m.merged]
    elif rival := best_deletion(models):
        sentences.append(
            f"Deleting {counted(len(rival.deleted), 'item')} would leave a reliability of "
            f"{rival.reliability:.2f}{', and some dependence' * rival.overstated}."
        )
    return sentences


def recommend(
    models: Sequence[RemedyModel], *, needs_repair: bool, is_named: bool
) -> Recommendation:
    """Choose among the models, the original first. `is_named`: the user chose what to merge."""
    if not needs_repair:
        return Recommendation(models[0].name, not models[0].failures, ("Nothing needs repair.",))
    best, reason = _choose(models, is_named)
    return Recommendation(best.name, not best.failures, (reason, *_cost(best, models)))
