"""The report of `remedies`."""

from q3dist.errors import sentences
from q3dist.remedies.model import RemedyModel
from q3dist.remedies.result import RemedyComparison
from q3dist.report import methods
from q3dist.report.analysis import content as of_analysis
from q3dist.report.analysis.verdict import notes as analysis_notes
from q3dist.report.content import Illustration, Part, Report, Section, Table
from q3dist.report.numbers import decimal, p_value, rest_note, tail_p_value
from q3dist.report.remedies import figures, paragraphs, verdict

_MOST_ITEMS = 30  # a longer scale lists only the items that misfit
_WHAT_REPAIRS_ARE = (
    "Two items are dependent if they share something beyond the measured trait. There are two "
    "repairs: merge the dependent items into one whose score is their sum (a subtest), or delete "
    "one item of each pair. Each repaired scale is fitted and tested afresh."
)


def _models_table(result: RemedyComparison) -> Table:
    def column(model: RemedyModel) -> dict[str, str]:
        shape = "({})" if model.overstated else "{}"
        tests = {"score": model.andersen}
        if model.andersen_group:
            tests[f"{model.andersen_group.split} "] = model.andersen_group
        return {
            "Model number": str(result.models.index(model) + 1),
            "Items": f"{len(model.items):,}",
            "Dependent pairs": f"{len(model.dependent):,}",
            "Misfitting items": f"{len(model.misfitting):,}",
            **{f"Andersen p, by {x}": tail_p_value(tests[x].all_items.p_value) for x in tests},
            "Information": shape.format(decimal(model.information.mean, 2)),
            "Reliability": shape.format(decimal(model.reliability, 2)),
            "Fits": "no" if model.failures else "yes",
        }

    columns = {model.title: column(model) for model in result.leading}
    return Table(
        "The models side by side",
        [
            {"": name.strip(), **{title: cells[name] for title, cells in columns.items()}}
            for name in columns[result.original.title]
        ],
        "A model fits if it has no dependent pair and no misfitting item, and Andersen's test does "
        "not reject it. Information is the mean over persons, on the original's logits.",
    )


def _steps_table(result: RemedyComparison, top: int | None) -> Table:
    return Table(
        "The steps of merging",
        [
            {
                "Step": str(merger.step),
                "Merged": " with ".join(merger.items),
                "Q3": decimal(merger.q3, 2),
                "Above chance": decimal(merger.excess, 2),
                "Reliability": decimal(merger.reliability, 2),
            }
            for merger in result.steps
            if len(result.steps) <= (top or len(result.steps))
        ],
        "Each step merges the pairs that are the strongest of both their items. Q3 is that before "
        "the step, and reliability that after it.",
        words=("Merged",),
    )


def _item_table(result: RemedyComparison, top: int | None) -> Table:
    """P-values by item and model, as in the paper. The terminal lists only items that misfit."""
    heading, titles = "Item fit, p", [model.title for model in result.leading]
    rows: dict[str, dict[str, str]] = {}
    worst: dict[str, float] = {}
    for model in result.leading:
        misfitting = set(model.misfitting)
        for fit in model.item_fit:
            blank = {heading: verdict.item_name(result, fit.item)} | dict.fromkeys(titles, "")
            cell = tail_p_value(fit.p_value)
            if fit.item in misfitting:
                cell = f"{'steep' if fit.observed > fit.expected else 'flat'}, {cell}"
                worst[fit.item] = max(worst.get(fit.item, 0), abs(fit.z))
            rows.setdefault(fit.item, blank)[model.title] = cell
    shown = set(sorted(worst, key=lambda item: -worst[item])[:top])
    if top is None and len(rows) <= _MOST_ITEMS:
        shown = set(rows)
    return Table(
        "Item fit",
        [row for item, row in rows.items() if item in shown],
        "Each item's correlation (gamma) with the sum of the other items, against what the model "
        "expects. An item misfits, allowing for the number of items, if it discriminates more "
        "(steep) or less (flat) than the others." + rest_note(len(shown), len(rows), "items"),
    )


def _tests_table(result: RemedyComparison) -> Table:
    return Table(
        "Andersen's test",
        [
            {
                "Model": model.title,
                "Groups": test.split,
                "LR": decimal(test.all_items.statistic, 1),
                "df": decimal(test.all_items.df, 1),
                "LR, eRm": decimal(test.statistic, 1),
                "df, eRm": f"{round(test.df, 1):g}",
                "p, eRm": tail_p_value(test.p_value),
                "p": tail_p_value(test.all_items.p_value),
            }
            for model in result.leading
            for test in filter(None, (model.andersen, model.andersen_group))
        ],
        "The test asks whether the items work alike in groups of persons. The verdict uses the "
        "form that keeps every item and allows for rare categories. eRm's form leaves out the "
        "items with a category that some group never used.",
        words=("Groups",),
        details=("LR, eRm", "df, eRm", "p, eRm"),
    )


def _largest_table(result: RemedyComparison) -> Table:
    tests = {model.title: model.analysis.q3_star for model in result.leading}
    return Table(
        "The largest residual correlation in each model",
        [
            {
                "Model": title,
                "Q3,*": decimal(test.observed),
                "Critical value": decimal(test.critical_value),
                "p": p_value(test.p_value),
            }
            for title, test in tests.items()
        ],
        "Q3,* is the largest Q3 less the mean Q3. It also responds to misfit and to very weak "
        "dependence, so the verdict goes by the pairs.",
    )


def _wording_table(result: RemedyComparison) -> Table:
    """What the repaired items ask, since their content has the last word."""
    labels, models = result.reading.item_labels, result.leading
    items = [item for model in models for parts in model.merged.values() for item in parts]
    items += [item for model in models for item in model.deleted]
    rows = [{"Item": x, "Wording": labels[x]} for x in dict.fromkeys(items) if x in labels]
    return Table("The items concerned", rows, words=("Wording",))


def report(result: RemedyComparison, top: int | None) -> Report:
    original, repaired = result.original.analysis, figures.repaired(result)
    models, steps, items = (
        _models_table(result),
        _steps_table(result, top),
        _item_table(result, top),
    )
    notes = verdict.notes(result)
    curves = "Higher is more precise. A dashed curve is inflated by dependence."
    information = Illustration(["information"], "Test information", curves)
    where: list[Part] = [
        of_analysis.WHAT_Q3_IS,
        of_analysis.heat_map(original, of=" in the original scale"),
        *of_analysis.own_nulls(original),
        *(
            [of_analysis.heat_map(repaired, "heat_map_repaired", " after repair")]
            if repaired
            else []
        ),
        _largest_table(result),
    ]
    sections: dict[str, list[Part]] = {
        "Which repair is best?": [
            *(_WHAT_REPAIRS_ARE, models, steps, _wording_table(result), information),
            sentences(*notes),
        ],
        "How well do the models fit?": [items, _tests_table(result)],
        "Where is the dependence?": where,
    }
    data_notes = [*analysis_notes(original), *verdict.technical_notes(result)]
    return Report(
        title="Repairing local dependence",
        subject=methods.subject(result.reading),
        headline=verdict.headline(result),
        explanations=verdict.explanations(result),
        summary=_filled([models, steps, items, information]),
        footnotes=[*notes, *result.reading.notes, of_analysis.settings_line(original)],
        sections=[
            *(Section(title, _filled(parts)) for title, parts in sections.items()),
            methods.data_section(result.reading, data_notes),
        ],
        methods=paragraphs.methods(result),
        results=paragraphs.results(result),
    )


def _filled(parts: list[Part]) -> list[Part]:
    return [part for part in parts if (part.rows if isinstance(part, Table) else part)]
