"""A lookup's report."""

from typing import TYPE_CHECKING, Final

from q3dist.errors import Message, Setting
from q3dist.lookup.answer import CriticalValue
from q3dist.report.content import Part, Report, Section, Table, Words
from q3dist.report.lookup import paragraphs, verdict
from q3dist.report.numbers import decimal

if TYPE_CHECKING:
    from q3dist.lookup.matrix import MatrixJudgement

_SOURCES: Final = {
    "grid": "a node of the grid",
    "interpolated": "interpolated in the grid",
    "stored": "stored earlier",
    "simulated": "simulated now",
}


def report(result: "CriticalValue | MatrixJudgement", top: int | None) -> Report:
    matrix = None if isinstance(result, CriticalValue) else result
    found = result if isinstance(result, CriticalValue) else result.cut_off
    notes = matrix.warnings if matrix else found.notes
    tables = _matrix_tables(matrix, top) if matrix else []
    details = _details(found)
    return Report(
        title="Critical value of Q3",
        subject=found.assumptions[0],
        headline=verdict.headline(found),
        explanations=[verdict.cut_off(found), *verdict.advice(found), *notes],
        summary=tables,
        footnotes=details,
        sections=[Section("The test", [*tables, *details])],
        methods=list(paragraphs.methods(found)),
        results=list(paragraphs.results(found, matrix.pairs if matrix else ())),
    )


def _matrix_tables(judged: "MatrixJudgement", top: int | None) -> list[Part]:
    statistics = [
        {
            "Statistic": verdict.NAMES[found.statistic],
            "Observed": decimal(found.test.observed),
            "Critical": verdict.with_error(found),
            "p": verdict.p_phrase(found.test).removeprefix("p ").removeprefix("= "),
        }
        for found in (judged.q3_max, judged.q3_star)
        if found and found.test
    ]
    if judged.mean_q3 is not None:
        statistics.insert(1, {"Statistic": "Mean Q3", "Observed": decimal(judged.mean_q3)})
    heading = "Pairs over the cut-off"
    pairs = [
        {heading: " / ".join(pair.items), "Q3": decimal(pair.q3)}
        | ({} if pair.above_mean is None else {"Above the mean": decimal(pair.above_mean)})
        for pair in judged.pairs[:top]
    ]
    parts: list[Part] = [Table("Statistics", statistics)]
    if pairs:
        parts.append(Table(heading, pairs))
    if rest := len(judged.pairs) - len(pairs):
        parts.append(f"{rest:,} more are in the saved report and the JSON.")
    return parts


def _details(found: CriticalValue) -> list[Words]:
    run = f", {found.replicates:,} replicates, seed {found.seed}" if found.replicates else ""
    lines: list[Words] = [
        f"{verdict.NAMES[found.statistic]} is {verdict.MEANINGS[found.statistic]}. "
        f"Source: {_SOURCES[found.source]}{run}; ± is the 95% error.",
        f"Assumes: {'; '.join(found.assumptions)}.",
    ]
    # A verdict, or the request for these, has named them already.
    if found.test is None and (unranged := [x for x in found.omitted if x not in found.range_over]):
        lines.append(
            Message("Not stated, and no range known: ", verdict.series(map(Setting, unranged)), ".")
        )
    return lines
