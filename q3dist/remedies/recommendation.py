"""Which model the evidence favours, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

from q3dist.remedies.model import RemedyModel
from q3dist.wording import counted, listing

_BY_CONTENT_KEPT = ("original", "merged", "deletion")


@dataclass(frozen=True)
class Recommendation:
    """The favoured model's name. If it does not fit, none does, and it only comes closest."""

    model: str
    fits: bool
    reasons: tuple[str, ...]


def rank(model: RemedyModel) -> tuple[float, ...]:
    """Lower is better. Information only parts deletions that fit, so its inflation never counts."""
    if not model.failures:
        return 0, _BY_CONTENT_KEPT.index(model.kind), -model.information.mean
    test = model.andersen.all_items
    return (
        1 + len(model.dependent),
        len(model.failures),
        len(model.misfitting),
        test.statistic / test.df if test.df else 0,
    )


def _faults(model: RemedyModel) -> str:
    pairs = (" & ".join(pair.items) for pair in model.dependent)
    phrases = {
        "dependence": f"dependence ({listing(pairs, 3)})",
        "item_fit": f"item misfit ({listing(model.misfitting, 4)})",
        "andersen": "items that differ between the groups of Andersen's test",
    }
    *first, last = (phrases[check] for check in model.failures)
    return f"{', '.join(first)} and {last}" if first else last


def _why_it_wins(best: RemedyModel, rivals: Sequence[RemedyModel]) -> list[str]:
    andersen = "does not reject it" if best.andersen.all_items.df else "is not possible"
    reasons = [f"It has no dependent pair and no misfitting item, and Andersen's test {andersen}."]
    fitting = [model for model in rivals if not model.failures]
    if rivals and not fitting:
        reasons.append("No other model passes all three checks.")
    elif fitting and best.kind == "deletion":
        reasons.append(
            f"Of the {len(fitting) + 1} deletions that pass, it gives the most information. Let "
            "the items' content decide between close ones."
        )
    elif fitting and best.kind == "merged":
        most = max(model.information.mean for model in fitting)
        reasons.append(
            f"Deleting passes too ({counted(len(fitting), 'way')}), but merging keeps every item's "
            f"content. Its mean information is {best.information.mean:.2f}, against at most "
            f"{most:.2f}."
        )
    return reasons


def _why_closest(best: RemedyModel, second: RemedyModel) -> str:
    """Names the first criterion of `rank` that parts the two."""
    advantages = (
        "leaves fewer dependent pairs",
        "fails fewer checks",
        "has fewer misfitting items",
        "does better in Andersen's test",
    )
    for advantage, own, other in zip(advantages, rank(best), rank(second), strict=True):
        if own < other:
            return f"But it {advantage} than the next best."
    return f'The model "{second.name}" does as well.'


def recommend(models: Sequence[RemedyModel]) -> Recommendation:
    """Choose among the models, of which the first is the original."""
    original, best = models[0], min(models, key=rank)
    rivals = [model for model in models if model is not best]
    if best.failures:
        reasons = [f"It {'has' if best is original else 'still has'} {_faults(best)}."]
        if rivals:
            reasons.append(_why_closest(best, min(rivals, key=rank)))
    else:
        reasons = _why_it_wins(best, rivals)
    if best is not original:
        reasons.append(f"The original has {_faults(original)}.")
    return Recommendation(best.name, not best.failures, tuple(reasons))
