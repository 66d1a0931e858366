"""The report of `analyze`. Its sections on Q3 and targeting serve the other reports too."""

from collections.abc import Sequence

import numpy as np

from q3dist.diagnostics.findings import ScaleTest
from q3dist.diagnostics.result import Analysis
from q3dist.report.analysis import heat_map as figure_heat_map
from q3dist.report.analysis import null_figures as figure_nulls
from q3dist.report.analysis import tables, verdict
from q3dist.report.analysis import targeting_figures as figure_targeting
from q3dist.report.methods import analysis_methods
from q3dist.report.numbers import decimal, p_value
from q3dist.report.page import Illustration, Page, Presentation, PrintedTable, Section
from q3dist.responses.model import ReadingSummary
from q3dist.wording import counted

MOST_ROWS = 40  # of a printed table; the saved tables have all
_FEWEST_PAIRS = 10
_MOST_TESTLETS = 12
_TEST_NAMES = {"q3_max": "Q3,max", "q3_star": "Q3,*", "clusters": "Inside testlets"}
WHAT_Q3_IS = (
    "Q3 is the correlation between two items that is left once the measured trait is accounted "
    "for. Items that share something more, such as their wording or a reading passage, are locally "
    "dependent, and make a scale look more reliable than it is."
)


def subject(reading: ReadingSummary) -> str:
    size = f"{counted(reading.n_persons, 'person')}, {counted(len(reading.items), 'item')}"
    return f"{reading.source}: {size}" if reading.source else size


def rest_note(shown: int, total: int, noun: str) -> str:
    if shown >= total:
        return ""
    return f" {shown:,} of {total:,} {noun} are shown; the saved tables have all."


def members(items: Sequence[str]) -> str:
    """A testlet's items for a table cell: their names if they fit, else their number."""
    names = ", ".join(items)
    return names if len(names) <= 24 else counted(len(items), "item")


def _outcome(test: ScaleTest) -> str:
    if test.significant:
        return "above chance"
    return "within chance" if test.can_detect else "cannot be told"


def tests_table(analysis: Analysis) -> PrintedTable:
    tests = {
        name: test for name, test in tables.scale_tests(analysis).items() if name in _TEST_NAMES
    }
    inside = "Inside testlets: their mean Q3 less that of all other pairs. " * ("clusters" in tests)
    replicates = analysis.null.replicates
    return PrintedTable(
        "Tests of the whole scale",
        ["Statistic", "Observed", "By chance", "Critical value", "p", "Result"],
        [
            [
                _TEST_NAMES[name],
                decimal(test.observed),
                decimal(test.null_median),
                f"{decimal(test.critical_value)} ± {decimal(test.error, 4)}",
                p_value(test.p_value),
                _outcome(test),
            ]
            for name, test in tests.items()
        ],
        "Q3,max is the largest Q3, and Q3,* its distance from the mean Q3 of "
        f"{decimal(analysis.mean_q3.observed)}. {inside}By chance: the median in the simulated "
        f"data sets. The critical value (± its 95% simulation error) is exceeded in "
        f"{100 * analysis.alpha:g}% of them, and holds for "
        f"{verdict.conventions_phrase(analysis.null)}. With {replicates:,} data sets, p cannot "
        f"fall below {p_value(1 / (replicates + 1))}.",
        words=(0, 5),
        stressed=[row for row, test in enumerate(tests.values()) if test.significant],
    )


def pairs_table(analysis: Analysis) -> PrintedTable:
    standing_out = int(np.sum(analysis.pairs.columns["p_adjusted"] <= analysis.alpha))
    count = min(max(standing_out + 3, _FEWEST_PAIRS), MOST_ROWS)
    pairs = list(analysis.pairs.take(analysis.strongest(count)))
    induced = " Induced: stronger dependence elsewhere can explain it." * any(
        pair.induced for pair in pairs
    )
    return PrintedTable(
        "The pairs that stand out most",
        ["Pair", "Persons", "Q3", "By chance", "Excess", "p", "Adjusted p", "Result"],
        [
            [
                verdict.pair_name(pair),
                f"{pair.n:,}",
                decimal(pair.q3),
                decimal(pair.null_median),
                decimal(pair.excess),
                p_value(pair.p_value),
                p_value(pair.p_adjusted),
                "dependent" if pair.flagged else "induced" if pair.induced else "not flagged",
            ]
            for pair in pairs
        ],
        "Excess, the size of the effect: Q3 less its median by chance. The plain p suits "
        "only a pair that was named in advance; the adjusted p allows for searching all pairs, and "
        f"decides.{induced}{rest_note(len(pairs), len(analysis.pairs), 'pairs')}",
        words=(0, 7),
        stressed=[row for row, pair in enumerate(pairs) if pair.flagged],
    )


def heat_map(analysis: Analysis, chart: str = "heat_map", of: str = "") -> Illustration:
    caption = ["Each cell is a pair of items. Red is above the mean Q3, blue below."]
    if analysis.pairs.columns["flagged"].any():
        caption.append("Rings, black or white, mark the dependent pairs.")
    if analysis.pairs.columns["induced"].any():
        caption.append("Dotted rings mark those that stronger dependence can explain.")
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
    return [figure] if figure_nulls.PAIRS.exists(analysis) else []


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
                ["q3_max", "q3_star"],
                "Q3,max and Q3,* by chance",
                "The bars show the simulated data sets. An observed value to the right of the "
                "critical value is evidence of local dependence.",
            ),
        ],
    )


def _clusters_section(analysis: Analysis) -> Sequence[Section]:
    if (clusters := analysis.clusters) is None:
        return []
    shown = sorted(clusters.mean_q3.items(), key=lambda entry: -np.nan_to_num(entry[1], nan=-2))
    rows = [
        [name, members([analysis.items[item] for item in analysis.testlets[name]]), decimal(mean)]
        for name, mean in shown
    ]
    table = PrintedTable(
        "Mean Q3 by testlet",
        ["Testlet", "Items", "Mean Q3"],
        [*rows[:_MOST_TESTLETS], ["Pairs not in one testlet", "", decimal(clusters.between)]],
        "These means only describe: dependence in one testlet raises the mean of the others too. "
        "The testlet model (q3dist testlets) tests each testlet."
        + rest_note(_MOST_TESTLETS, len(rows), "testlets"),
        words=(0, 1),
    )
    finding = "more" if clusters.test.significant else "no more"
    text = (
        "Weak dependence throughout a testlet can escape the tests of single pairs, so the pairs "
        f"inside testlets are also tested together. They correlate {finding} than chance allows "
        f"(p = {p_value(clusters.p_value)})."
    )
    return [Section("Are the testlets dependent?", [text, table])]


def targeting_section(
    analysis: Analysis,
    title: str = "How well do the items suit the persons?",
    information: bool = True,
) -> Section:
    persons, precision = analysis.fit.locations, analysis.precision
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
    if len(analysis.items) <= figure_targeting.MOST_ITEM_ROWS:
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


def _page(analysis: Analysis) -> Page:
    pairs = pairs_table(analysis)
    by_pair = pairs if pairs.rows else "No single pair can be tested in these data."
    return Page(
        title="Local dependence",
        subject=subject(analysis.reading),
        headline=verdict.headline(analysis),
        explanations=verdict.explanations(analysis),
        sections=[
            Section(
                "Which pairs are dependent?",
                [WHAT_Q3_IS, heat_map(analysis), by_pair, *own_nulls(analysis)],
            ),
            scale_section(analysis),
            *_clusters_section(analysis),
            targeting_section(analysis),
        ],
        glance=[tests_table(analysis), pairs, heat_map(analysis)],
        data_notes=verdict.notes(analysis),
    )


PRESENTATION = Presentation[Analysis](
    tables={
        "pairs": tables.pairs,
        "tests": tables.tests,
        "q3": tables.q3,
        "items": tables.items,
        "clusters": tables.clusters,
        "persons": tables.persons,
        "about": lambda analysis: tables.about(
            analysis.reading,
            {"verdict": verdict.headline(analysis), **tables.settings(analysis)},
            [*verdict.explanations(analysis), *verdict.notes(analysis)],
        ),
    },
    charts={
        "heat_map": figure_heat_map.HEAT_MAP,
        "pairs": figure_nulls.PAIRS,
        "q3_max": figure_nulls.Q3_MAX,
        "q3_star": figure_nulls.Q3_STAR,
        "targeting": figure_targeting.TARGETING,
        "information": figure_targeting.INFORMATION,
    },
    page=_page,
    methods=analysis_methods,
)
