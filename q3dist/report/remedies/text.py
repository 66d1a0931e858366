"""`remedies` in plain sentences, and on the terminal."""

from rich.console import Group, RenderableType
from rich.text import Text

from q3dist.remedies.model import RemedyModel
from q3dist.remedies.recommendation import rank
from q3dist.remedies.repairs import MOST_DELETIONS
from q3dist.remedies.result import RemedyComparison
from q3dist.report.analysis import verdict
from q3dist.report.analysis.text import text_table
from q3dist.report.numbers import decimal, first_few, p_value
from q3dist.wording import counted, listing

_MODEL_COLUMNS = 7
_KEY_LENGTH = 400
_LONGEST_SUM = 50
_NAME_WIDTH, _MODEL_WIDTH = 22, 16


def _short(name: str) -> str:
    return name if len(name) <= _NAME_WIDTH else name[: _NAME_WIDTH - 1] + "…"


def _p(p: float) -> str:
    return "<.001" if p < 0.001 else p_value(p)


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
        items = dict.fromkeys(_short(x) for model in reduced for x in model.andersen.left_out)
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


def _model_table(result: RemedyComparison) -> list[RenderableType]:
    """Deletions with long names are spelt out below the table."""
    names_fit = all(len(model.name) <= _MODEL_WIDTH for model in result.models)

    def row(number: int, model: RemedyModel) -> list[str]:
        test, shape = model.andersen, "({})" if model.dependent else "{}"
        return [
            f"{number} {model.name if names_fit else model.kind}",
            decimal(test.statistic, 1),
            f"{round(test.df, 1):g}",
            _p(test.p_value),
            _p(test.all_items.p_value),
            str(len(model.misfitting)),
            _p(model.analysis.q3_star.p_value),
            str(len(model.dependent)),
            shape.format(decimal(model.information.mean, 2)),
            shape.format(decimal(model.reliability, 2)),
        ]

    headers = ["Model", "Ander-\nsen", "df", "p", "all\nitems", "mis-\nfits", "Q3,*\np"]
    table = text_table(
        [*headers, "dep.\npairs", "infor-\nmation", "relia-\nbility"],
        (row(number, model) for number, model in enumerate(result.models, start=1)),
    )
    return [table] if names_fit else [table, Text(_deletion_key(result))]


def _deletion_key(result: RemedyComparison) -> str:
    deleting = {n: m.deleted for n, m in enumerate(result.models, start=1) if m.deleted}
    key = "; ".join(f"{number}: {', '.join(items)}" for number, items in deleting.items())
    if len(key) <= _KEY_LENGTH:
        return f"Deleted in {key}."
    sizes = sorted({len(items) for items in deleting.values()})
    span = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else sizes[0]
    return f"The deletions are of {span} items each; --json names them."


def leading_models(result: RemedyComparison, count: int) -> list[RemedyModel]:
    """The original, the merged scale and the best deletions, in their usual order."""
    best = sorted(result.models, key=lambda model: (model.kind == "deletion", rank(model)))
    return [model for model in result.models if model in best[:count]]


def _item_table(result: RemedyComparison, top: int) -> list[RenderableType]:
    """P-values by item and model, as in the paper. A long scale shows its worst items."""
    models = leading_models(result, _MODEL_COLUMNS)
    fits = [{fit.item: fit for fit in model.item_fit} for model in models]
    names = list(dict.fromkeys(name for of_model in fits for name in of_model))
    favoured = fits[models.index(result.favoured)]

    def interest(name: str) -> float:
        z = max((abs(each[name].z) for each in (fits[0], favoured) if name in each), default=0)
        return z if z > 0 else 0

    def cell(name: str, model: RemedyModel, at: int) -> str:
        if (fit := fits[at].get(name)) is None:
            return ""
        direction = "+" if fit.observed > fit.expected else "-"
        return _p(fit.p_value) + (direction if name in model.misfitting else " ")

    shown = set(sorted(names, key=interest, reverse=True)[:top])
    table = text_table(
        ["Item-restscore p", *(f"{result.models.index(model) + 1} " for model in models)],
        (
            [_short(name), *(cell(name, model, at) for at, model in enumerate(models))]
            for name in names
            if name in shown
        ),
    )
    legend = []
    if any(model.misfitting for model in models):
        legend.append("Misfit, allowing for the number of items: + gamma is too high, - too low.")
    if len(shown) < len(names):
        legend.append(f"These are the {len(shown)} worst of {len(names)} items (--top).")
    if len(models) < len(result.models):
        legend.append("--json has every model.")
    return [table, Text(" ".join(legend), style="dim")] if legend else [table]


def remedies_text(result: RemedyComparison, top: int) -> RenderableType:
    """The verdict, the models side by side, and the fit of the `top` worst items."""
    analysis = result.original.analysis
    method = (
        f"{counted(analysis.n_persons, 'person')} x {counted(len(analysis.items), 'item')}; "
        f"{verdict.conventions_phrase(analysis.null)}; {analysis.null.replicates:,} "
        f"{analysis.generator} replicates a model, seed {analysis.null.seed}; "
        f"alpha {analysis.alpha:g}."
    )
    return Group(
        Text(headline(result), style="bold"),
        *map(Text, explanations(result)),
        Text(),
        *_model_table(result),
        Text(),
        *_item_table(result, top),
        Text(),
        *(Text(line, style="dim") for line in [*notes(result), method]),
    )
