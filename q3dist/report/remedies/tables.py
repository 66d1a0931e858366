"""A comparison of remedies as DataFrames. Names follow `to_dict`; numbers are not rounded."""

from dataclasses import asdict

import pandas as pd

from q3dist.remedies.andersen import AndersenTest
from q3dist.remedies.result import RemedyComparison
from q3dist.report.analysis import tables as tables_analysis
from q3dist.report.remedies import verdict


def _chi_square(prefix: str, test: AndersenTest | None) -> dict[str, float]:
    return {f"{prefix}_{key}": x for key, x in asdict(test.all_items).items()} if test else {}


def models(result: RemedyComparison) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "number": number,
            "model": model.name,
            "favoured": model is result.favoured,
            "fits": not model.failures,
            "n_items": len(model.items),
            "n_persons": model.analysis.n_persons,
            "andersen_statistic": model.andersen.statistic,
            "andersen_df": model.andersen.df,
            "andersen_p_value": model.andersen.p_value,
            **_chi_square("all_items", model.andersen),
            **_chi_square("group", model.andersen_group),
            "n_misfitting": len(model.misfitting),
            "q3_star": model.analysis.q3_star.observed,
            "q3_star_critical_value": model.analysis.q3_star.critical_value,
            "q3_star_p_value": model.analysis.q3_star.p_value,
            "n_dependent": len(model.dependent),
            "mean_information": model.information.mean,
            "reliability": model.reliability,
            "overstated": model.overstated,
        }
        for number, model in enumerate(result.models, start=1)
    )


def steps(result: RemedyComparison) -> pd.DataFrame | None:
    rows = [(x.step, *x.items, x.q3, x.excess, x.reliability) for x in result.steps]
    names = ["step", "item_1", "item_2", "q3", "excess", "reliability"]
    return pd.DataFrame(rows, columns=names) if rows else None


def item_fit(result: RemedyComparison) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": model.name, **asdict(fit)} for model in result.models for fit in model.item_fit
    )


def information(result: RemedyComparison) -> pd.DataFrame:
    curves = {model.name: model.information.values for model in result.models}
    return pd.DataFrame({"location": result.locations, **curves})


def _about(result: RemedyComparison) -> pd.DataFrame:
    entries = {
        "verdict": verdict.headline(result),
        **tables_analysis.settings(result.original.analysis),
    }
    return tables_analysis.about(
        result.reading,
        entries,
        [*verdict.explanations(result), *verdict.notes(result), *result.reading.notes],
    )


TABLES = {
    "models": models,
    "steps": steps,
    "item_fit": item_fit,
    "information": information,
    "pairs": lambda result: tables_analysis.pairs(result.original.analysis),
    "about": _about,
}
