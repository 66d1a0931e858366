"""The report of `remedies`."""

from q3dist.remedies.model import RemedyModel
from q3dist.remedies.result import RemedyComparison
from q3dist.report import methods
from q3dist.report.analysis import content as of_analysis
from q3dist.report.analysis.methods import pair_sentences, q3_sentences
from q3dist.report.analysis.verdict import notes as analysis_notes
from q3dist.report.content import Illustration, Report, Section, Table
from q3dist.report.numbers import decimal, p_value, rest_note, tail_p_value
from q3dist.report.remedies import figures, verdict
from q3dist.wording import counted

_MOST_ITEMS = 15
_MODEL_COLUMNS = 6


def _title(result: RemedyComparison, model: RemedyModel) -> str:
    return f"{result.models.index(model) + 1}. {figures.short_name(model)}"


def _models_table(result: RemedyComparison) -> Table:
    def row(model: RemedyModel) -> dict[str, str]:
        shape = "({})" if model.dependent else "{}"
        return {
            "Model": _title(result, model),
            "Dependent pairs": f"{len(model.dependent):,}",
            "Misfits": f"{len(model.misfitting):,}",
            "Andersen p": tail_p_value(model.andersen.all_items.p_value),
            "Information": shape.format(decimal(model.information.mean, 2)),
            "Reliability": shape.format(decimal(model.reliability, 2)),
            "Fits": "no" if model.failures else "yes",
        }

    several = len(result.models) > 1
    shaded = "favoured" if result.recommendation.fits else "closest"
    return Table(
        "The models side by side",
        [row(model) for model in result.models],
        "A model fits if it has no dependent pair, no misfitting item, and Andersen's test of all "
        "items does not reject it."
        + " Dependence inflates the numbers in brackets." * any(m.dependent for m in result.models)
        + f" The {shaded} model is shaded." * several,
        words=("Fits",),
        stressed=[several and model is result.favoured for model in result.models],
    )


def _tests_table(result: RemedyComparison) -> Table:
    return Table(
        "Andersen's test and Q3,* in each model",
        [
            {
                "Model": _title(result, model),
                "Andersen": decimal(model.andersen.statistic, 1),
                "df": f"{round(model.andersen.df, 1):g}",
                "p": tail_p_value(model.andersen.p_value),
                "p, all items": tail_p_value(model.andersen.all_items.p_value),
                "Q3,*": decimal(model.analysis.q3_star.observed),
                "Critical": decimal(model.analysis.q3_star.critical_value),
                "p of Q3,*": p_value(model.analysis.q3_star.p_value),
            }
            for model in result.models
        ],
        "Andersen's test asks whether the items work alike in groups of persons. Q3,* is the "
        "largest residual correlation less their mean. A small p speaks against the model, "
        "but the verdict goes by the flagged pairs, not by Q3,*.",
        details=("p, all items", "Critical"),
    )


def _item_table(result: RemedyComparison, top: int) -> Table:
    """P-values by item and model, as in the paper. A long scale shows its worst items."""
    models = verdict.leading_models(result, _MODEL_COLUMNS)
    rows: dict[str, dict[str, str]] = {}
    worst: dict[str, float] = {}
    for model in models:
        for fit in model.item_fit:
            mark = (" +" if fit.observed > fit.expected else " -") * (fit.item in model.misfitting)
            row = rows.setdefault(fit.item, {"Item-restscore p": verdict.short(fit.item)})
            row[f"Model {result.models.index(model) + 1}"] = tail_p_value(fit.p_value) + mark
            if model in (result.original, result.favoured) and abs(fit.z) > worst.get(fit.item, 0):
                worst[fit.item] = abs(fit.z)
    shown = sorted(rows, key=lambda item: -worst.get(item, 0))[:top]
    blank = {"Item-restscore p": ""} | {f"Model {result.models.index(m) + 1}": "" for m in models}
    return Table(
        "Item fit in each model",
        [blank | row for item, row in rows.items() if item in shown],
        "Each item's correlation (gamma) with the sum of the other items, tested against what the "
        "model expects." + rest_note(len(shown), len(rows), "items"),
    )


def _spelt_out(result: RemedyComparison) -> list[str]:
    lines = []
    for number, model in enumerate(result.models, start=1):
        if model.merged:
            lines.append(
                f"Model {number} sums {'; '.join(map(' + '.join, model.merged.values()))}."
            )
        elif figures.short_name(model) != model.name:
            lines.append(f"Model {number} goes without {'; '.join(model.deleted)}.")
    return [" ".join(lines)] if lines else []


def report(result: RemedyComparison, top: int | None) -> Report:
    original, repaired = result.original.analysis, figures.repaired(result)
    models, notes = _models_table(result), verdict.notes(result)
    fit: list[Table | str] = [_tests_table(result), _item_table(result, top or _MOST_ITEMS)]
    if any(model.misfitting for model in result.models):
        fit.append("Misfit, allowing for the number of items: + gamma is too high, - too low.")
    curves = "Higher is more precise. A dashed curve is inflated by dependence that remains."
    if len(result.models) > figures.MOST_CURVES:
        curves += " Only the best deletions are drawn."
    information = Illustration(["information"], "Test information of each model", curves)
    what_repairs_are = (
        "Two items are dependent if they share something beyond the measured trait. There are two "
        "repairs: delete one item of each pair, or merge the dependent items into one whose score "
        "is their sum. Each repaired scale is fitted and tested afresh."
    )
    of = f" in model {_title(result, result.favoured)}"
    after = [of_analysis.heat_map(repaired, "heat_map_repaired", of)] if repaired else []
    of_models = [note for note in notes if note not in result.reading.notes]
    return Report(
        title="Repairing local dependence",
        subject=methods.subject(result.reading),
        headline=verdict.headline(result),
        explanations=verdict.explanations(result),
        summary=[models, *fit, information],
        footnotes=[*notes, of_analysis.settings_line(original)],
        sections=[
            Section("Which repair is best?", [what_repairs_are, models, information]),
            Section("How well does each model fit?", fit),
            Section("Notes on the comparison", [*_spelt_out(result), *of_models]),
            Section(
                "Where is the dependence?",
                [
                    of_analysis.WHAT_Q3_IS,
                    of_analysis.heat_map(original, of=" in the original scale"),
                    *of_analysis.own_nulls(original),
                    *after,
                ],
            ),
            of_analysis.scale_section(original, "Is the original's largest Q3 more than chance?"),
            of_analysis.targeting_section(
                original, "How well do the original items suit the persons?", information=False
            ),
            methods.data_section(result.reading, analysis_notes(original)),
        ],
        methods=_methods(result),
    )


def _methods(result: RemedyComparison) -> list[str]:
    original = result.original.analysis
    sentences = [
        methods.data_sentence(result.reading, "Local dependence and its repair were examined"),
        *q3_sentences(original),
        *pair_sentences(original),
    ]
    deletions = sum(model.kind == "deletion" for model in result.models)
    rivals = [f"{counted(deletions, 'way')} of deleting items"] * bool(deletions)
    rivals += ["merging dependent items into their sums" for m in result.models if m.merged]
    if rivals:
        pairs = counted(len(result.pairs), f"{'named' if result.pairs_named else 'flagged'} pair")
        sentences.append(
            f"To repair the {pairs}, the original scale was compared with "
            f"{' and with '.join(rivals)}, each with a bootstrap of its own."
        )
    sentences.append(
        "Fit was assessed by comparing observed and expected item-restscore gamma coefficients "
        "(Kreiner, 2011), with Bonferroni's adjustment, and by the conditional likelihood-ratio "
        f"test (Andersen, 1973), with persons grouped by {result.original.andersen.split}, all "
        "items kept, and degrees of freedom that allow for rare categories."
    )
    if rivals:
        sentences.append(
            "Test information was compared after giving the trait the same mean and standard "
            "deviation in every model. The repairs were chosen and tested on the same data."
        )
    return sentences
