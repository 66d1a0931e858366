"""The testlet model as DataFrames. Names follow `to_dict`; numbers are not rounded."""

from dataclasses import asdict

import pandas as pd

from q3dist.report.analysis import tables as tables_analysis
from q3dist.report.testlets import verdict
from q3dist.testlet.models import Dimension
from q3dist.testlet.result import TestletAnalysis


def _variance(dimension: Dimension) -> dict[str, float]:
    low, high = dimension.interval
    return {
        "variance": dimension.variance,
        "variance_low": low,
        "variance_high": high,
        "eap_reliability": dimension.eap_reliability,
    }


def testlets(result: TestletAnalysis) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "testlet": effect.name,
            "n_items": len(effect.items),
            **_variance(effect),
            "variance_ratio": effect.variance_ratio,
            **asdict(effect.test),
            "p_adjusted": effect.p_adjusted,
            "variance_from_misfit": effect.variance_from_misfit,
            "explained_by": effect.explained_by,
            "dependent": effect.dependent,
        }
        for effect in result.effects
    )


def models(result: TestletAnalysis) -> pd.DataFrame:
    """The test that compares the two stands in the testlet model's row."""
    criteria = ("deviance", "n_parameters", "aic", "aicc", "bic")
    return pd.DataFrame(
        {
            "model": name,
            **{key: getattr(model, key) for key in criteria},
            **_variance(model.general),
            **test,
        }
        for name, model, test in (
            ("unidimensional", result.unidimensional, {}),
            ("testlet", result.testlet, asdict(result.likelihood_ratio)),
        )
    )


def items(result: TestletAnalysis) -> pd.DataFrame:
    testlet_of = {item: effect.name for effect in result.effects for item in effect.items}
    return pd.DataFrame(
        {
            "item": result.items,
            "testlet": [testlet_of.get(item) for item in result.items],
            **tables_analysis.threshold_columns(
                result.unidimensional.thresholds, "unidimensional_"
            ),
            **tables_analysis.threshold_columns(result.testlet.thresholds, "testlet_"),
        }
    )


def persons(result: TestletAnalysis) -> pd.DataFrame:
    return pd.DataFrame(result.person_scores())


def pairs(result: TestletAnalysis) -> pd.DataFrame | None:
    """Every pair, the largest Q3 first."""
    if result.analysis is None:
        return None
    frame = tables_analysis.pairs(result.analysis).assign(shared_variance=lambda f: f["q3"] ** 2)
    frame = frame[["item_1", "item_2", "q3", "shared_variance", "n", "same_testlet", "flagged"]]
    return frame.sort_values("q3", ascending=False, kind="stable", ignore_index=True)


def settings(result: TestletAnalysis) -> dict[str, object]:
    of_q3 = tables_analysis.settings(result.analysis) if result.analysis else {}
    return {**of_q3, "alpha": result.alpha, "bootstrap": result.bootstrap, "seed": result.seed}


def _about(result: TestletAnalysis) -> pd.DataFrame:
    entries = {"verdict": verdict.headline(result), **settings(result)}
    return tables_analysis.about(
        result.reading, entries, [*verdict.explanations(result), *result.reading.notes]
    )


TABLES = {
    "testlets": testlets,
    "models": models,
    "items": items,
    "pairs": pairs,
    "tests": lambda result: tables_analysis.tests(result.analysis) if result.analysis else None,
    "q3": lambda result: tables_analysis.q3(result.analysis) if result.analysis else None,
    "persons": persons,
    "about": _about,
}
