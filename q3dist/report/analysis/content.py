"""The report of `analyze`. Its sections on Q3 and targeting serve the other reports too."""

from collections.abc import Sequence

import numpy as np

from q3dist.diagnostics.findings import ScaleTest
from q3dist.diagnostics.result import Analysis
from q3dist.report.analysis import heat_map as figure_heat_map
from q3dist.report.analysis import methods, null_figures, targeting_figures, verdict
from q3dist.report.content import Illustration, Report, Section, Table
from q3dist.report.methods import data_section, subject
from q3dist.report.numbers import decimal, p_value, rest_note
from q3dist.wording import counted

MOST_ROWS = 40  # of a printed table; the saved tables have all
_FEWEST_PAIRS = 10
_MOST_TESTLETS = 12
WHAT_Q3_IS = (
    "Q3 is the correlation between two items that is left once the measured trait is accounted "
    "for. Items that share something more, such as their wording or a reading passage, are locally "
    "dependent, and make a scale look more reliable than it is."
)


def members(items: Sequence[str]) -> str:
    """A testlet's items for a table cell: their names if they fit, else their number."""
    names = ", ".join(items)
    return names if len(names) <= 24 else counted(len(items), "item")


def _outcome(test: ScaleTest) -> str:
    if test.significant:
        return "above chance"
    return "within chance" if test.can_detect else "cannot be told"


def tests_table(analysis: Analysis) -> Table:
    tests = {"Q3,max": analysis.q3_max, "Q3,*": analysis.q3_star, "Mean Q3": analysis.mean_q3}
    inside, replicates = "", analysis.null.replicates
    if analysis.clusters:
        tests["Testlets"] = analysis.clusters.test
        inside = "Testlets: their mean Q3 less that of all other pairs. "
    return Table(
        "Tests of the whole scale",
        [
            {
                "Whole scale": name,
                "Observed": decimal(test.observed),
                "By chance": decimal(test.null_median),
                "Critical value": f"{decimal(test.critical_value)} ± {decimal(test.error, 4)}",
                "p": p_value(test.p_value),
                "Result": _outcome(test),
            }
            for name, test in tests.items()
        ],
        "Q3,max is the largest Q3, and Q3,* its distance from the mean Q3. "
        f"{inside}By chance: the median in the simulated "
        f"data sets. The critical value (± its 95% simulation error) is exceeded in "
        f"{100 * analysis.alpha:g}% of them, and holds for "
        f"{verdict.conventions_phrase(analysis.null)}. With {replicates:,} data sets, p cannot "
        f"fall below {p_value(1 / (replicates + 1))}.",
        stressed=[test.significant for test in tests.values()],
    )


def pairs_table(analysis: Analysis, top: int | None) -> Table:
    standing_out = int(np.sum(analysis.pairs.columns["p_adjusted"] <= analysis.alpha))
    count = top or min(max(standing_out + 3, _FEWEST_PAIRS), MOST_ROWS)
    pairs = list(analysis.pairs.take(analysis.strongest(count)))
    induced = " Induced: stronger dependence elsewhere can explain it." * any(
        pair.induced for pair in pairs
    )
    return Table(
        "The pairs that stand out most",
        [
            {
                "Pair": verdict.pair_name(pair),
                "Persons": f"{pair.n:,}",
                "Q3": decimal(pair.q3),
                "By chance": decimal(pair.null_median),
                "Excess": decimal(pair.excess),
                "p": p_value(pair.p_value),
                "Adjusted p": p_value(pair.p_adjusted),
                "Result": "dependent" if pair.flagged else "induced" if pair.induced else "",
            }
            for pair in pairs
        ],
        "Excess, the size of the effect: Q3 less its median by chance. The plain p suits "
        "only a pair that was named in advance; the adjusted p allows for searching all pairs, and "
        f"decides.{induced}{rest_note(len(pairs), len(analysis.pairs), 'pairs')}",
        details=("Persons", "p"),
        stressed=[pair.flagged for pair in pairs],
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
        [*rows[:_MOST_TESTLETS], others],
        "These means only describe: dependence in one testlet raises the mean of the others too. "
        "The testlet model (q3dist testlets) tests each testlet."
        + rest_note(_MOST_TESTLETS, len(rows), "testlets"),
        words=("Items",),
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
    return Report(
        title="Local dependence",
        subject=subject(analysis.reading),
        headline=verdict.headline(analysis),
        explanations=verdict.explanations(analysis),
        summary=[tests_table(analysis), by_pair, heat_map(analysis)],
        footnotes=[settings_line(analysis), *notes],
        sections=[
            Section(
                "Which pairs are dependent?",
                [WHAT_Q3_IS, heat_map(analysis), by_pair, *own_nulls(analysis)],
            ),
            scale_section(analysis),
            *_clusters_section(analysis),
            targeting_section(analysis),
            data_section(analysis.reading, notes),
        ],
        methods=methods.sentences(analysis),
    )
