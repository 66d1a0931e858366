"""`remedies` in plain sentences."""

from collections.abc import Iterable

from q3dist.diagnostics.findings import Pair
from q3dist.diagnostics.result import Analysis
from q3dist.errors import Message, Setting
from q3dist.remedies.model import RemedyModel
from q3dist.remedies.repairs import MOST_DELETIONS
from q3dist.remedies.result import RemedyComparison
from q3dist.report.analysis.phrases import detectable_phrase
from q3dist.report.numbers import first_few
from q3dist.wording import counted, listing

_LONGEST_SUM = 70
_CAUSES = {
    "other_pairs": "stronger pairs",
    "discrimination": "unequal discrimination",
    "group": "a difference between the groups",
}


def item_name(result: RemedyComparison, name: str) -> str:
    """A sum is named after all its parts. For a testlet or a long sum, a shorter name."""
    parts = next((m.merged[name] for m in result.models if name in m.merged), ())
    for testlet, members in result.testlets.items():
        if members == parts:
            return f"testlet {testlet}"
    is_long = len(parts) > 2 and len(name) > _LONGEST_SUM
    return f"{parts[0]}+{len(parts) - 1} others" if is_long else name


def item_names(result: RemedyComparison, names: Iterable[str], most: int = 8) -> str:
    return listing((item_name(result, name) for name in names), most)


def pair_names(result: RemedyComparison, pairs: Iterable[Pair], most: int = 6) -> str:
    return first_few([" & ".join(item_name(result, x) for x in pair.items) for pair in pairs], most)


def headline(result: RemedyComparison) -> str:
    """The verdict in one sentence."""
    favoured = result.favoured
    if favoured.merged and set(favoured.merged.values()) == set(result.testlets.values()):
        return (
            f"The evidence favours merging each testlet into one item: {listing(result.testlets)}."
        )
    if favoured.merged:
        return f"The evidence favours merging into {item_names(result, favoured.merged)}."
    if favoured.deleted:
        return f"The evidence favours deleting {listing(favoured.deleted)}."
    if result.needs_repair:
        return "There is local dependence, but no repair can be advised."
    if result.pairs_named and len(result.models) + len(result.skipped) == 1:
        return "No items were named, so there is nothing to repair."
    if result.pairs_named:
        return "The named items show no dependence of consequence, so they need no repair."
    found = "No dependence of consequence" if favoured.slight else "No dependent pair"
    return f"{found} was found, so there is nothing to repair."


def _misfit(result: RemedyComparison, model: RemedyModel, most: int = 6) -> list[str]:
    """A clause for each check, other than dependence, that the model fails."""
    names, by_group = item_names(result, model.misfitting, most), model.andersen_group
    clauses = {
        "item_fit": f"{names} misfit{'s' * (len(model.misfitting) == 1)}",
        "andersen": "items work differently for low and high scorers",
        "group": f"items work differently by {by_group and by_group.split}",
    }
    return [clauses[check] for check in model.failures if check in clauses]


def _outcome(result: RemedyComparison) -> list[str]:
    """What is still wrong with the favoured model."""
    favoured, lines = result.favoured, list[str]()
    is_repair = favoured is not result.original
    if favoured.dependent:
        where = "remains in" if is_repair else "was found in"
        lines.append(f"Dependence {where} {pair_names(result, favoured.dependent)}.")
    elif is_repair:
        lines.append(f"No dependence {'of consequence ' * bool(favoured.slight)}remains.")
    if favoured.slight:
        lines.append(f"Too weak to be worth a repair: {pair_names(result, favoured.slight, 4)}.")
    if clauses := _misfit(result, favoured):
        still = "still " * (is_repair and bool(_misfit(result, result.original)))
        lines.append(f"The scale {still}does not fit the Rasch model: {'; '.join(clauses)}.")
        flat = {fit.item for fit in favoured.item_fit if fit.observed < fit.expected}
        if flat & favoured.merged.keys() & set(favoured.misfitting):
            lines.append("Sums of dependent items often discriminate less than single items.")
    elif not favoured.dependent:
        lines.append("The scale passes the tests of fit.")
    return lines


def _left_alone(result: RemedyComparison) -> list[str]:
    """What stands out for another reason than dependence, and was not merged all the same."""
    analysis, sums = result.original.analysis, list(map(set, result.favoured.merged.values()))
    apart = [x for x in analysis.explained if not any(parts >= set(x.items) for parts in sums)]
    lines = [
        f"No repair is needed for {pair_names(result, explained, 4)}, which {cause} can explain."
        for key, cause in _CAUSES.items()
        if (explained := [pair for pair in apart if pair.explained_by == key])
    ]
    if key := analysis.clusters and analysis.clusters.test.explained_by:
        lines.append(f"The named items correlate, but {_CAUSES[key]} can explain that.")
    return lines


def _power(analysis: Analysis) -> list[str]:
    """Finding nothing says little in a small sample."""
    if analysis.dependence_found:
        return []
    if shown := analysis.can_detect and detectable_phrase(analysis):
        return [f"With 80% power, these data would have shown {shown}."]
    thin = not analysis.can_detect or analysis.detectable is not None
    return ["These data are too thin to show even a very strong dependence reliably."] * thin


def _merged_on_request(result: RemedyComparison) -> list[str]:
    """The user's sums that hold no dependent pair, and so may be needless."""
    pairs = [set(pair.items) for pair in result.original.dependent]
    sums = result.favoured.merged if result.pairs_named and len(result.favoured.merged) > 1 else {}
    quiet = [name for name, parts in sums.items() if not any(x <= set(parts) for x in pairs)]
    return [
        f"No single pair is dependent in {item_names(result, quiet)}. The testlet model says which "
        "sets of items need merging."
    ] * bool(quiet)


def explanations(result: RemedyComparison) -> list[str]:
    """Why, at what cost, and what is left."""
    lines = list(result.reading.warnings)
    if result.needs_repair:
        lines.append(" ".join(result.recommendation.reasons))
    if result.favoured.deleted:
        lines.append(
            f"Dependent: {pair_names(result, result.original.dependent)}. Let the items' content "
            "decide which of a pair should go."
        )
    lines += [" ".join(_outcome(result)), *_left_alone(result), *_merged_on_request(result)]
    if not result.needs_repair:
        lines += _power(result.original.analysis)
    dimension = result.original.analysis.dimension
    if dimension and dimension.describes_flags:
        first, second = (listing(side, 6) for side in dimension.sides)
        lines.append(
            f"The pairs point to a second dimension: {first} against {second}. If their content "
            "differs too, consider two scales."
        )
    if result.pairs_named and result.favoured.dependent:
        lines.append("Name no items, and the pairs to repair are chosen from the data.")
    for reason in dict.fromkeys(result.skipped.values()):
        skipped = [name for name, why in result.skipped.items() if why == reason]
        lines.append(f"Not fitted: {first_few(skipped, 3)}. {reason}")
    if result.written:
        name, path = result.written
        lines.append(f'Saved the data of the model "{name}" to {path}.')
    return lines


def notes(result: RemedyComparison) -> list[str]:
    """How to read the numbers, and what the repairs did to the data."""
    shown, lines = result.leading, list[str]()
    if any(model.overstated for model in shown):
        lines.append("Dependence inflates the information and reliability that are in brackets.")
    if repeats := result.original.analysis.repeats:
        lines.append(
            f"The rows hold {counted(repeats.persons, 'person')}, by {repeats.by}. The tests of Q3 "
            "allow for that, and the tests of fit use one row of each person, drawn at random."
        )
    if len(result.models) > 1:
        lines.append("The same data chose and test the repairs. Confirm a repair in new data.")
    if len(shown) < len(result.models):
        lines.append(
            Message(
                f"The best of {counted(result.deletions_tried, 'way')} to delete items is shown; ",
                Setting("tables"),
                " saves them all.",
            )
        )
    if result.deletions_possible != result.deletions_tried:
        ways = result.deletions_possible or f"over {MOST_DELETIONS}"
        tried = (
            f"Of {ways} ways to delete, those of the fewest and worst-fitting items were tried ("
        )
        lines.append(Message(tried, Setting("max_deletions"), ")."))
    for model in shown:
        lines += [
            f"{short} is the sum of {', '.join(parts)}."
            for name, parts in model.merged.items()
            if (short := item_name(result, name)).endswith(" others") and short != name
        ]
        if model.deleted and model.deleted[0] not in model.title:
            lines.append(f"The deletion shown is of {', '.join(model.deleted)}.")
        if model.lost_answers:
            gone = result.reading.n_persons - model.analysis.n_persons
            lines.append(
                f"A sum with a missing part is missing: merging loses "
                f"{counted(model.lost_answers, 'answer')}"
                + (f", and {counted(gone, 'person')} with no other." if gone else ".")
            )
        if model.analysis.null.method.model != result.original.analysis.null.method.model:
            lines.append("Sums have no common rating scale: merged items use partial credit.")
    return lines


def technical_notes(result: RemedyComparison) -> list[str]:
    """Who and what the tests of the models shown left out, and where estimation was hard."""
    lines = []
    for model in result.leading:
        parts = []
        for test in filter(None, (model.andersen, model.andersen_group)):
            sizes = listing((f"{label} {size:,}" for label, size in test.groups.items()), 6)
            parts.append(f"Persons by {test.split}: {sizes}.")
            if test.left_out:
                parts.append(f"eRm's form leaves out {item_names(result, test.left_out, 5)}.")
        if model.analysis.fit.method.item_estimator != model.analysis.null.method.item_estimator:
            parts.append("Pairs do not identify every item, so Q3 rests on full conditional ML.")
        if model.analysis.fit.bounded:
            parts.append("Some thresholds have no finite estimate.")
        lines.append(f"{model.title}. {' '.join(parts)}")
    return lines
