"""`remedies` in plain sentences."""

from q3dist.remedies.model import RemedyModel
from q3dist.remedies.recommendation import rank
from q3dist.remedies.repairs import MOST_DELETIONS
from q3dist.remedies.result import RemedyComparison
from q3dist.report.numbers import first_few
from q3dist.wording import counted, listing

_LONGEST_SUM = 50
_NAME_WIDTH = 22


def short(name: str) -> str:
    return name if len(name) <= _NAME_WIDTH else name[: _NAME_WIDTH - 1] + "…"


def _with_short_sums(result: RemedyComparison, sentence: str) -> str:
    """A sum of many items is named after all of them, which would swamp a verdict."""
    for model in result.models:
        for name, parts in model.merged.items():
            if len(parts) > 2 and len(name) > _LONGEST_SUM:
                sentence = sentence.replace(name, f"{parts[0]} + {len(parts) - 1} others")
    return sentence


def _action(model: RemedyModel) -> str:
    if model.kind == "merged":
        return f"merging into {listing(model.merged, 4)}"
    return f"deleting {listing(model.deleted, 8)}" if model.deleted else "the original scale"


def headline(result: RemedyComparison) -> str:
    """The verdict in one sentence."""
    favoured, fits = result.favoured, result.recommendation.fits
    if not result.pairs:
        opening = "No pair was named" if result.pairs_named else "No dependent pair was found"
        scale = "fits" if fits else "does not fit, though"
        return f"{opening}, so there is nothing to repair. The original scale {scale}."
    if len(result.models) == 1:
        scale = "fits" if fits else "does not fit"
        return f"No repair could be fitted. The original scale {scale}."
    action = f"{_with_short_sums(result, _action(favoured))} ({_numbers(result, [favoured])})"
    return f"The evidence favours {action}." if fits else f"No model fits. The closest is {action}."


def explanations(result: RemedyComparison) -> list[str]:
    """Why, and what was compared."""
    lines = [
        *result.reading.warnings,
        _with_short_sums(result, " ".join(result.recommendation.reasons)),
    ]
    if result.pairs:
        names = first_few([" & ".join(pair) for pair in result.pairs], 5)
        lines.append(f"{'Named' if result.pairs_named else 'Confirmed'} pairs: {names}.")
    if result.deletions_possible != result.deletions_tried:
        possible = result.deletions_possible
        ways = f"over {MOST_DELETIONS}" if possible is None else possible
        lines.append(
            f"Tried {result.deletions_tried} of {ways} ways to delete: those with the fewest and "
            "worst-fitting items (--max-deletions)."
        )
    for reason in dict.fromkeys(result.skipped.values()):
        skipped = [name for name, why in result.skipped.items() if why == reason]
        lines.append(f"Not fitted: {first_few(skipped, 3)}. {reason}")
    if result.written:
        name, path = result.written
        unfit = ", which does not fit," if result.model(name).failures else ""
        lines.append(f'Saved the data of the model "{name}"{unfit} to {path}.')
    return lines


def _numbers(result: RemedyComparison, models: list[RemedyModel]) -> str:
    if len(models) == len(result.models):
        return "every model" if len(models) > 1 else "the original"
    numbers = [str(result.models.index(model) + 1) for model in models]
    return f"model{'s' * (len(models) > 1)} {listing(numbers, 12)}"


def _andersen_notes(result: RemedyComparison) -> list[str]:
    test = result.original.andersen
    sizes = listing((f"{label} {size:,}" for label, size in test.groups.items()), 6)
    lines = [f"Andersen's test splits the persons by {test.split} (original: {sizes})."]
    if outside := result.reading.n_persons - sum(test.groups.values()):
        lines.append(f"It leaves out {counted(outside, 'person')} without a group.")
    if others := [model for model in result.models if model.andersen.split != test.split]:
        lines.append(f"In {_numbers(result, others)} it is by {others[0].andersen.split}.")
    if reduced := [model for model in result.models if model.andersen.left_out]:
        items = dict.fromkeys(short(x) for model in reduced for x in model.andersen.left_out)
        lines.append(
            f"As in eRm, it leaves out items with a category unused in a group ({listing(items, 5)}"
            f"; {_numbers(result, reduced)})."
        )
    if whole := [m for m in result.models if m.andersen.incomplete and not m.andersen.left_out]:
        lines.append(
            f"In {_numbers(result, whole)} too few items have every category in every group, so "
            "none is left out."
        )
    lines.append(
        '"All items" keeps every item and allows for rare categories; the verdict uses it.'
    )
    return [" ".join(lines)]


def notes(result: RemedyComparison) -> list[str]:
    """How to read the numbers, and what was done to the data."""
    lines = _andersen_notes(result)
    if any(model.dependent for model in result.models):
        lines.append(
            "Information is the mean over persons, on the original's logits. It and reliability "
            "are in brackets where dependence inflates them."
        )
    if len(result.models) > 1:
        lines.append(
            "The repairs' tests and fresh Q3 bootstraps follow selection on the same data, so they "
            "flatter the repair. Confirm it in new data."
        )
    for model in result.models:
        if model.lost_answers:
            gone = result.reading.n_persons - model.analysis.n_persons
            lines.append(
                f"A sum with a missing part is missing: merging loses "
                f"{counted(model.lost_answers, 'answer')}"
                + (f", and {counted(gone, 'person')} with no other." if gone else ".")
            )
    if full := [model for model in result.models if not model.analysis.fit.pairwise]:
        lines.append(
            f"Pairs do not identify every item in {_numbers(result, full)}, so Q3 there rests on "
            "full conditional ML."
        )
    if bounded := [model for model in result.models if model.analysis.fit.bounded]:
        lines.append(f"Some thresholds have no finite estimate in {_numbers(result, bounded)}.")
    return [*lines, *result.reading.notes]


def leading_models(result: RemedyComparison, count: int) -> list[RemedyModel]:
    """The original, the merged scale and the best deletions, in their usual order."""
    best = sorted(result.models, key=lambda model: (model.kind == "deletion", rank(model)))
    return [model for model in result.models if model in best[:count]]
