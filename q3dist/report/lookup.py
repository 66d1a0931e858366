"""A lookup's answer, for the terminal."""

from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from q3dist.lookup.answer import CriticalValue, ObservedTest
from q3dist.report.numbers import decimal, p_value

if TYPE_CHECKING:
    from q3dist.lookup.matrix import MatrixJudgement

_MOST_PAIRS = 10
_NAMES = {"q3_max": "Q3,max", "q3_star": "Q3,*"}
_MEANINGS = {"q3_max": "the largest Q3", "q3_star": "the largest Q3 minus the mean Q3"}
_VERDICTS = {
    "dependence": "Local dependence",
    "no_evidence": "No evidence of local dependence",
    "borderline": "Too close to call",
    "cannot_detect": "This sample cannot detect dependence",
    "undecided": "No verdict yet",
}
_HOW_TO_STATE = {
    "residuals": "--residuals raw|standardized",
    "extremes": "--extremes keep|drop",
    "estimator": "--estimator wle",
}


def critical_value_text(found: CriticalValue, estimator: str | None = None) -> Group:
    lines = [_cut_off(found)]
    if found.test:
        lines = [_verdict(found, found.test), *lines, *_advice(found.test, estimator)]
    return Group(*_paragraphs(lines), _details(found))


def matrix_text(judged: "MatrixJudgement", estimator: str | None = None) -> Group:
    from q3dist.report.terminal import text_table

    found = judged.cut_off
    assert found.test is not None
    lines = [_verdict(found, found.test), _cut_off(found), *_advice(found.test, estimator)]
    statistics = [
        [_NAMES[answer.statistic], decimal(test.observed, 2), _with_error(answer), _p_value(test)]
        for answer in (judged.q3_max, judged.q3_star)
        if (test := answer.test)
    ]
    statistics.insert(1, ["Mean Q3", decimal(judged.mean_q3, 2)])
    pairs = [
        [" / ".join(pair.items), decimal(pair.q3, 2), decimal(pair.above_mean, 2)]
        for pair in judged.pairs[:_MOST_PAIRS]
    ]
    if len(judged.pairs) > _MOST_PAIRS:
        pairs.append([f"and {len(judged.pairs) - _MOST_PAIRS:,} more (--json lists all)"])

    parts: list[RenderableType] = [*_paragraphs([*lines, *judged.warnings])]
    parts += [text_table(["", "observed", "critical", ""], statistics), Text()]
    if pairs:
        parts += [text_table(["Pairs over the cut-off", "Q3", "above mean"], pairs), Text()]
    return Group(*parts, _details(found))


def _with_error(found: CriticalValue) -> str:
    return f"{decimal(found.value)} ± {decimal(found.error, 4)}"


def _paragraphs(lines: list[str]) -> list[Text]:
    return [Text(lines[0], style="bold"), *map(Text, lines[1:]), Text()]


def _cut_off(found: CriticalValue) -> str:
    name = _NAMES[found.statistic]
    text = f"The critical value of {name} at alpha {found.alpha:g} is {_with_error(found)}"
    if found.omitted:
        text += " for the reference design"
    if found.range:
        axes = " and ".join(_option(axis) for axis in found.range_over)
        text += f", and from {found.range[0]:.3f} to {found.range[1]:.3f} depending on {axes}"
    if not found.can_detect:
        return f"{text}. That is as high as {name} goes: this sample cannot detect dependence."
    return f"{text}."


def _verdict(found: CriticalValue, test: ObservedTest) -> str:
    side = "above" if test.observed > found.value else "not above"
    relation = "within the error of" if test.verdict == "borderline" else side
    design = " for the reference design" if found.omitted else ""
    return (
        f"{_VERDICTS[test.verdict]}: {_NAMES[found.statistic]} = {test.observed:.3f} is {relation} "
        f"the critical value ({_p_value(test)}{design})."
    )


def _advice(test: ObservedTest, estimator: str | None) -> list[str]:
    if test.verdict == "borderline":
        return ["A smaller --tolerance, such as 0.002, narrows the error."]
    is_ml = estimator is not None and "estimator" in test.needs
    needs = [name for name in test.needs if not (is_ml and name == "estimator")]
    advice = []
    if needs:
        options = ", ".join(_HOW_TO_STATE.get(name, _option(name)) for name in needs)
        advice.append(f"The cut-off depends on what you left out. For a verdict, state {options}.")
    if is_ml:
        advice.append(
            "The cut-off is for WLE persons, so with ML persons it is only a guide. For a verdict, "
            "export Q3 from WLE persons, or run `q3dist analyze` on the responses."
        )
    return advice


def _p_value(test: ObservedTest) -> str:
    sign = {"below": "<", "above": ">", None: "="}[test.p_bound]
    return f"p {sign} {p_value(test.p_value)}"


def _details(found: CriticalValue) -> Table:
    simulation = f"{found.replicates or 0:,} replicates, seed {found.seed}"
    sources = {
        "grid": "a node of the grid",
        "interpolated": "interpolated in the grid",
        "stored": f"stored earlier: {simulation}",
        "simulated": f"simulated now: {simulation}",
    }
    table = Table.grid(padding=(0, 2))
    table.add_row(_NAMES[found.statistic], _MEANINGS[found.statistic])
    table.add_row("Source", f"{sources[found.source]} (± is 95%)")
    table.add_row("Assumes", "\n".join(found.assumptions))
    if found.omitted:
        spans = {name: f" ({low:g} to {high:g})" for name, (low, high) in found.range_over.items()}
        omitted = (_option(name) + spans.get(name, " (no range known)") for name in found.omitted)
        table.add_row("Not stated", ", ".join(omitted))
    return table


def _option(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")
