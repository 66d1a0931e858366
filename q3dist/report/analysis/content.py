"""The report of `analyze`. Its sections on Q3 and targeting serve the other reports too."""

from collections.abc import Sequence

import numpy as np

from q3dist.diagnostics.result import Analysis
from q3dist.errors import sentences
from q3dist.report.analysis import heat_map as figure_heat_map
from q3dist.report.analysis import (
    methods,
    null_figures,
    phrases,
    results,
    targeting_figures,
    verdict,
)
from q3dist.report.analysis.printed import pairs_table, rules_table, tests_table
from q3dist.report.content import Illustration, Part, Report, Section, Table
from q3dist.report.methods import data_section, subject, wording_table
from q3dist.report.numbers import decimal, p_value
from q3dist.wording import counted

WHAT_Q3_IS = (
    "Q3 is the correlation between two items that is left once the measured trait is accounted "
    "for. Items that share something more, such as their wording or a reading passage, are locally "
    "dependent, and make a scale look more reliable than it is."
)


def members(items: Sequence[str]) -> str:
    """A testlet's items for a table cell: their names if they fit, else their number."""
    names = ", ".join(items)
    return names if len(names) <= 24 else counted(len(items), "item")


def heat_map(analysis: Analysis, chart: str = "heat_map", of: str = "") -> Illustration:
    caption = ["Each cell is a pair of items. Red is above the mean Q3, blue below."]
    if analysis.pairs.columns["flagged"].any():
        caption.append("Rings, black or white, mark the dependent pairs.")
    if analysis.explained:
        caption.append("Dotted rings mark those that stand out for another reason.")
    if analysis.testlets:
        caption.append("Each testlet's items stand together, and their pairs are outlined.")
    if np.isnan(analysis.pairs.columns["q3"]).any():
        caption.append("Hatched pairs could not be tested.")
    if len(analysis.items) > figure_heat_map.MOST_NAMES:
        caption.append("The axes name only some of the items.")
    return Illustration([chart], f"Residual correlations (Q3){of}", " ".join(caption))


def own_nulls(analysis: Analysis) -> list[Illustration]:
    """The figure of the strongest pairs, if any pair can be tested."""
    caption = (
        "Each marker is an observed Q3. The box holds the middle half of that pair's Q3 in the "
        "simulated data sets; the line runs past their 95th percentile (tick) to the 99th. Among "
        "many pairs, some pass their own 95th percentile by chance."
    )
    figure = Illustration(["pairs"], "The strongest pairs against chance", caption)
    return [figure] if null_figures.PAIRS.exists(analysis) else []


def scale_section(
    analysis: Analysis, title: str = "Is the largest Q3 more than chance?"
) -> Section:
    return Section(
        title,
        [
            "Some pair always has the largest Q3, and how large it gets by chance depends on the "
            f"items and the sample. So {analysis.null.replicates:,} data sets like this one were "
            "simulated without any dependence. The critical values below hold for these data only.",
            tests_table(analysis),
            Illustration(
                ["q3_star"],
                "Q3,* by chance",
                "The bars show the simulated data sets; Q3,max differs from them only by the mean "
                "Q3. A value beyond the critical one is more than the Rasch model allows.",
            ),
        ],
    )


def _clusters_section(analysis: Analysis) -> Sequence[Section]:
    if (clusters := analysis.clusters) is None:
        return []
    shown = sorted(clusters.mean_q3.items(), key=lambda entry: -np.nan_to_num(entry[1], nan=-2))
    rows = [
        {
            "Testlet": name,
            "Items": members([analysis.items[item] for item in analysis.testlets[name]]),
            "Mean Q3": decimal(mean),
        }
        for name, mean in shown
    ]
    others = {"Testlet": "Pairs not in one testlet", "Mean Q3": decimal(clusters.between)}
    table = Table(
        "Mean Q3 by testlet",
        [*rows, others],
        "These means only describe: dependence in one testlet raises the mean of the others too. "
        "The testlet model tests each testlet.",
        words=("Items",),
    )
    text = sentences(
        "Weak dependence throughout a testlet can escape the tests of single pairs, so the pairs "
        "inside testlets are also tested together.",
        *verdict.cluster_lines(analysis),
    )
    return [Section("Are the testlets dependent?", [text, table])]


def _causes_section(analysis: Analysis) -> Sequence[Section]:
    parts: list[Part] = []
    if slopes := phrases.slope_phrase(analysis):
        outcome = (
            "explains some of what stood out"
            if verdict.slopes_matter(analysis)
            else "does not explain what stood out"
        )
        parts.append(
            "Two items that both discriminate more than the rest, or both less, have correlated "
            f"residuals without being dependent. With the median item at 1, discrimination is "
            f"{slopes}. That {outcome}."
        )
    elif analysis.discrimination:
        parts.append("No item discriminates clearly more or less than the rest.")
    if (group := analysis.group) and group.differences:
        rows = [
            {
                "Item": x.item,
                "Logits": decimal(x.logits, 2),
                "Higher for": x.easier_for,
                "Than for": x.harder_for,
            }
            for x in group.differences
        ]
        note = "At the same trait level, taking the median item to be the same in every group."
        parts.append(
            Table(f"Items that differ by {group.by}", rows, note, ("Higher for", "Than for"))
        )
    if (dimension := analysis.dimension) and dimension.test.significant:
        reading = "Dependent pairs raise it too, and separate pairs describe these flags as well."
        if dimension.describes_flags or not analysis.flagged:
            reading = "If each side shares some content, consider two scales, or two subtests."
        parts.append(
            "The first eigenvalue of the Q3 matrix, Winsteps's first contrast, is "
            f"{decimal(dimension.test.observed, 2)}, which is above chance "
            f"(p = {p_value(dimension.test.p_value)}). It sets {phrases.sides_phrase(analysis)}. "
            f"{reading}"
        )
    return [Section("Could something else explain it?", parts)] if parts else []


def targeting_section(
    analysis: Analysis,
    title: str = "How well do the items suit the persons?",
    information: bool = True,
) -> Section:
    persons, precision = analysis.fit.generating.locations, analysis.precision
    mean = float(np.nanmean(persons))
    side = f"{decimal(abs(mean), 2)} logits {'below' if mean < 0 else 'above'}"
    of_persons, of_items = (
        f"{decimal(index.reliability, 2)} (separation {decimal(index.separation, 2)})"
        for index in (precision.persons, precision.items)
    )
    text = (
        f"On average the persons lie {side if abs(mean) >= 0.005 else 'level with'} the items, "
        f"with an SD of {decimal(float(np.nanstd(persons, ddof=1)), 2)}. The reliability of their "
        f"weighted likelihood estimates is {of_persons}, and that of the item locations "
        f"{of_items}. Dependent items inflate the persons' reliability and the test's information."
    )
    polytomous = analysis.fit.layout.tops.max() > 1
    below = f"the number of {'thresholds' if polytomous else 'items'} there"
    if len(analysis.items) <= targeting_figures.MOST_ITEM_ROWS:
        below = "each item's location" + ", with its thresholds numbered" * bool(polytomous)
    targeting = Illustration(
        ["targeting"],
        "Person-item map",
        f"Above the line, the number of persons at each location. Below it, {below}.",
    )
    curve = Illustration(
        ["information"],
        "Test information",
        "A person's standard error is 1 over the square root of the information.",
    )
    return Section(title, [text, targeting, *[curve] * information])


def settings_line(analysis: Analysis) -> str:
    null, precision = analysis.null, analysis.precision
    persons, items = (
        f"{decimal(index.reliability, 2)} ({decimal(index.separation, 2)})"
        for index in (precision.persons, precision.items)
    )
    return (
        f"{counted(analysis.n_persons, 'person')} x {counted(len(analysis.items), 'item')}; "
        f"{verdict.conventions_phrase(null)}; {null.replicates:,} {analysis.generator} replicates, "
        f"seed {null.seed}. Reliability (separation): persons {persons}, items {items}."
    )


def report(analysis: Analysis, top: int | None) -> Report:
    pairs, notes = pairs_table(analysis, top), verdict.notes(analysis)
    by_pair = pairs if pairs.rows else "No single pair can be tested in these data."
    named = [item for pair in analysis.flagged for item in pair.items]
    wording = wording_table(analysis.reading, named, "The dependent items")
    scale = scale_section(analysis)
    return Report(
        title="Local dependence",
        subject=subject(analysis.reading),
        headline=verdict.headline(analysis),
        explanations=verdict.explanations(analysis),
        summary=[by_pair, *wording, tests_table(analysis), heat_map(analysis)],
        footnotes=[settings_line(analysis), *notes],
        sections=[
            Section(
                "Which pairs are dependent?",
                [WHAT_Q3_IS, heat_map(analysis), by_pair, *wording, *own_nulls(analysis)],
            ),
            *_causes_section(analysis),
            Section(scale.title, [*scale.parts, rules_table(analysis)]),
            *_clusters_section(analysis),
            targeting_section(analysis),
            data_section(analysis.reading, notes),
        ],
        methods=methods.sentences(analysis),
        results=results.sentences(analysis),
        works=methods.WORKS,
    )
