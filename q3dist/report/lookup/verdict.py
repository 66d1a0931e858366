"""A lookup's answer in words."""

from collections.abc import Iterable
from typing import Final

from q3dist.errors import Message, Setting
from q3dist.lookup.answer import CriticalValue, ObservedTest
from q3dist.report.numbers import decimal, p_value

NAMES: Final = {"q3_max": "Q3,max", "q3_star": "Q3,*"}
MEANINGS: Final = {"q3_max": "the largest Q3", "q3_star": "the largest Q3 minus the mean Q3"}
_VERDICTS: Final = {
    "dependence": "Local dependence",
    "no_evidence": "No evidence of local dependence",
    "borderline": "Too close to call",
    "cannot_detect": "This sample cannot detect dependence",
    "undecided": "No verdict yet",
}
AXES: Final = {
    "person_sd": "trait SD",
    "item_spread": "item spread",
    "threshold_gap": "threshold gap",
}


def series(parts: Iterable[str | Setting]) -> Message:
    """`a`, `a and b`, `a, b and c`."""
    *others, last = parts
    joined = [each for part in others for each in (", ", part)][1:]
    return Message(*joined, " and " * bool(others), last)


def with_error(found: CriticalValue) -> str:
    return f"{decimal(found.value)} ± {decimal(found.error, 4)}"


def p_phrase(test: ObservedTest) -> str:
    sign = {"below": "<", "above": ">", None: "="}[test.p_bound]
    return f"p {sign} {p_value(test.p_value)}"


def observed_phrase(found: CriticalValue, test: ObservedTest) -> str:
    """The statistic and its value, with the subtraction that gave it."""
    work = ""
    if found.statistic == "q3_star" and test.largest is not None and test.mean is not None:
        mean = decimal(test.mean)
        work = f"{decimal(test.largest)} - {f'({mean})' if mean.startswith('-') else mean} = "
    return f"{NAMES[found.statistic]} = {work}{decimal(test.observed)}"


def rule(found: CriticalValue) -> str:
    """How to use the critical value on a matrix."""
    if not found.can_detect:
        return "A sample like this cannot detect local dependence: chance reaches the largest Q3."
    above = "more than {} above the average" if found.statistic == "q3_star" else "above {}"
    return f"Suspect a pair whose residual correlation is {above.format(decimal(found.value))}."


def headline(found: CriticalValue) -> str:
    """The verdict; or the rule, where there is no value to judge."""
    if (test := found.test) is None:
        return rule(found)
    side = "above" if found.is_exceeded else "not above"
    relation = "within the error of" if test.verdict == "borderline" else side
    design = " for the reference design" if found.omitted else ""
    return (
        f"{_VERDICTS[test.verdict]}: {observed_phrase(found, test)} is {relation} the critical "
        f"value ({p_phrase(test)}{design})."
    )


def cut_off(found: CriticalValue) -> Message:
    name = NAMES[found.statistic]
    text = Message(
        f"The critical value of {name} at alpha {found.alpha:g} is {with_error(found)}",
        " for the reference design" * bool(found.omitted),
    )
    if found.range:
        axes = series(map(Setting, found.range_over))
        text = Message(
            text, f", and from {found.range[0]:.3f} to {found.range[1]:.3f} depending on ", axes
        )
    return Message(text, "." if found.can_detect else f". That is as high as {name} goes.")


def checked_phrase(test: ObservedTest) -> str:
    """Everything unstated that the verdict holds under, or "" if nothing was unstated."""
    spans = [
        f"{words} {test.checked[axis][0]:g} to {test.checked[axis][1]:g}"
        for axis, words in AXES.items()
        if axis in test.checked
    ]
    parts = ["for the Q3 of every program that q3dist knows"] * ("program" in test.checked)
    parts += ["with extreme persons dropped or kept"] * ("extremes" in test.checked)
    parts += [f"over {series(spans)}"] if spans else []
    return ", and ".join(parts)


def advice(found: CriticalValue) -> list[Message]:
    """What the verdict holds under, or what it would take to get one."""
    if (test := found.test) is None:
        return []
    lines = []
    if test.verdict == "borderline":
        lines.append(Message("A smaller ", Setting("tolerance", 0.002), " narrows the error."))
    elif test.needs == ("extremes",):
        lines.append(
            Message(
                "The verdict depends on whether extreme persons count, and what RUMM does with "
                "them is not known. Analyze the responses themselves, or state ",
                Setting("extremes"),
                ".",
            )
        )
    elif test.needs:
        needs = series(map(Setting, test.needs))
        lines.append(Message("The verdict depends on what you left out. State ", needs, "."))
    elif test.checked:
        lines.append(Message(f"The verdict holds {checked_phrase(test)}."))
    if test.verdict == "dependence":
        lines.append(
            Message(
                "Unequal item discrimination, or another strong pair, can raise a correlation too. "
                "Before you change items, analyze the responses themselves: that can tell."
            )
        )
    if test.largest is None and found.statistic == "q3_star" and test.verdict != "dependence":
        lines.append(
            Message(
                f"{test.observed:g} was tested as the largest Q3 minus the mean. If it is the "
                "largest residual correlation itself, give it as ",
                Setting("largest", test.observed),
                " instead.",
            )
        )
    return lines
