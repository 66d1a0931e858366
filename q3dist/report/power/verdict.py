"""`power` in plain sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

from q3dist.planning.result import Estimate, PowerResult
from q3dist.report.numbers import decimal
from q3dist.wording import counted, listing


def percent(share: float) -> str:
    """Never 0% or 100%, which a simulation cannot show."""
    return "<1%" if share <= 0.005 else ">99%" if share >= 0.995 else f"{share:.0%}"


def size_text(size: float) -> str:
    return f"{size:.2g}" if size < 0.1 else f"{round(size, 2):g}"


def effect(result: PowerResult, size: float) -> str:
    if result.size_name == "dependence":
        return f"a dependence of {size_text(size)} logit{'s' * (size_text(size) != '1')}"
    return f"a testlet variance of {size_text(size)}"


def finding(result: PowerResult, study: Estimate) -> str:
    """One study's answer, as a sentence."""
    target = f"{100 * result.target:g}% power"
    if study.n is None:
        assert study.size is not None
        return (
            f"No sample of up to {study.limit:,.0f} persons gives {target} to find "
            f"{effect(result, study.size)}."
        )
    persons = counted(study.n, "person")
    if study.size is None:
        return (
            f"With {persons}, {target} is out of reach: even {effect(result, study.limit or 0)} "
            f"is found in {percent(study.power)} of studies."
        )
    found = effect(result, study.size)
    if result.solved == "n":
        if study.power > result.target + study.error:  # as where no smaller one can be tested
            target = f"{percent(study.power)} power"
        return f"A sample of {persons} gives {target} to find {found}."
    if result.solved:
        return f"With {persons}, the smallest effect that is found with {target} is {found}."
    return f"With {persons}, the power to find {found} is {percent(study.power)}."


def headline(result: PowerResult) -> str:
    """The verdict in one sentence."""
    studies = result.estimates
    if len(studies) == 1:
        return finding(result, studies[0])
    target, these = f"{100 * result.target:g}% power", f"these {len(studies):,} studies"
    if result.solved is None:
        enough = sum(study.power >= result.target for study in studies)
        powers = [study.power for study in studies]
        return (
            f"Power ranges from {percent(min(powers))} to {percent(max(powers))}. Of {these}, "
            f"{enough:,} {'has' if enough == 1 else 'have'} at least {target}."
        )
    values = [x for x in (s.n if result.solved == "n" else s.size for s in studies) if x]
    if not values:
        return f"None of {these} can reach {target}."
    rest = len(studies) - len(values)
    but = f"; {rest:,} cannot reach it" * bool(rest)
    if result.solved == "n":
        return f"For {target}, {these} need {min(values):,} to {max(values):,} persons{but}."
    sizes = f"{effect(result, min(values))} to {size_text(max(values))}"
    return f"With {target}, {these} find {sizes}{but}."


def precision_sentence(result: PowerResult, study: Estimate) -> str:
    error = f"The simulation error is ± {100 * study.error:.1f} percentage points"
    if study.interval is None:
        return f"{error}."
    low, high = study.interval
    if result.solved == "n":
        return f"{error}, or {low:,} to {high:,} persons."
    return f"{error}, or {decimal(low, 2)} to {decimal(high, 2)} in size."


def in_q3_sentences(result: PowerResult) -> Iterator[str]:
    if result.in_q3 and all(decimal(excess) != "-" for _, excess in result.in_q3):
        sizes = _and([f"{size:g}" for size, _ in result.in_q3])
        lifts = _and([decimal(excess, 2) for _, excess in result.in_q3])
        if result.size_name == "dependence":
            what = f"dependences of {sizes} logits lift the pair's Q3"
        else:
            what = (
                f"testlet variances of {sizes} lift the mean Q3 inside testlets, less that outside,"
            )
        yield f"In this design, {what} by {lifts} above its value by chance."


def _and(words: list[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}"


def what_is_counted(result: PowerResult) -> str:
    if result.size_name == "dependence":
        return "the dependent pair is flagged among all pairs"
    return "the cluster test is significant"


def explanations(result: PowerResult) -> list[str]:
    lines = [f"Power is the chance that {what_is_counted(result)}, at alpha {result.alpha:g}."]
    if len(result.estimates) == 1 and (study := result.estimates[0]).limit is None:
        lines.append(f"Q3,*, which names no pair, has a power of {percent(study.q3_star_power)}.")
        if study.lost >= 0.03:
            lines.append(
                f"In a further {percent(study.lost)} of studies the dependence stands out, but so "
                "short a scale cannot tell it from unequal discrimination."
            )
        lines[0] += f" {precision_sentence(result, study)}"
    return [*lines, *in_q3_sentences(result)]


def design_phrase(result: PowerResult) -> str:
    """The items and the persons, with every listed value."""
    design: Mapping[str, Any] = result.estimates[0].design

    def values(name: str) -> str:
        return " or ".join(f"{x:g}" for x in result.lists.get(name, [design[name]]))

    items = f"{values('items')} items with the given thresholds"
    if "categories" in design:
        items = (
            f"{values('items')} items with {values('categories')} categories, evenly spaced within "
            f"± {values('item_spread')} logits"
        )
        if values("categories") != "2":
            items += f", with a threshold gap of {values('threshold_gap')}"
    if "targeting" not in design:
        return f"{items}, and persons spread like the given locations"
    return (
        f"{items}, and a normal trait with an SD of {values('person_sd')} and a mean of "
        f"{values('targeting')} relative to the items"
    )


def planted_phrase(result: PowerResult) -> str:
    groups = result.estimates[0].dependent_items
    alike = all(study.dependent_items == groups for study in result.estimates)
    if result.size_name == "dependence":
        first, second = groups[0]
        return f"item {second} depends on item {first}" if alike else "the middle two are dependent"
    if not alike:
        return f"the middle items form {counted(len(groups), 'testlet')}"
    spans = listing(f"{items[0]}-{items[-1]}" for items in groups)
    return f"items {spans} form {counted(len(groups), 'testlet')}"


def assumptions(result: PowerResult) -> list[str]:
    return [
        f"Assumes {design_phrase(result)}; {planted_phrase(result)}.",
        "Power is lower with missing answers, and for items that are far from the persons.",
    ]
