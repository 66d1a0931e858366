"""An analysis as DataFrames. Names follow `to_dict`; numbers are not rounded."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from q3dist.arrays import Floats
from q3dist.diagnostics.result import Analysis
from q3dist.report.analysis import verdict
from q3dist.responses.model import ReadingSummary
from q3dist.version import METHOD_VERSION, __version__


def pairs(analysis: Analysis) -> pd.DataFrame:
    """Every pair: the flagged ones, then the others by strength, then the untested ones."""
    table = analysis.pairs
    first, second = np.array(analysis.items, object)[table.positions.T]
    frame = pd.DataFrame({"item_1": first, "item_2": second, **table.columns})
    by_strength = frame.sort_values(["flagged", "studentized"], ascending=False, kind="stable")
    return by_strength.reset_index(drop=True)


def tests(analysis: Analysis) -> pd.DataFrame:
    found = analysis.scale_tests
    return pd.DataFrame({"statistic": name, **asdict(test)} for name, test in found.items())


def q3(analysis: Analysis) -> pd.DataFrame:
    """The square matrix, after a column of names."""
    frame = pd.DataFrame(analysis.q3, columns=list(analysis.items))
    frame.insert(0, "item", list(analysis.items), allow_duplicates=True)
    return frame


def threshold_columns(thresholds: Sequence[Floats], prefix: str = "") -> dict[str, Floats]:
    padded = np.full((len(thresholds), max(map(len, thresholds))), np.nan)
    for row, steps in zip(padded, thresholds, strict=True):
        row[: len(steps)] = steps
    return {f"{prefix}threshold_{at}": column for at, column in enumerate(padded.T, start=1)}


def items(analysis: Analysis) -> pd.DataFrame:
    layout, labels = analysis.fit.layout, analysis.reading.item_labels
    slopes, dimension = analysis.discrimination, analysis.dimension
    testlet_of = {item: name for name, members in analysis.testlets.items() for item in members}
    testlet = [testlet_of.get(item) for item in range(len(analysis.items))]
    return pd.DataFrame(
        {
            "item": analysis.items,
            **({"testlet": testlet} if testlet_of else {}),
            **({"label": [labels.get(item) for item in analysis.items]} if labels else {}),
            "n": np.einsum("p,pi->i", np.diff(layout.pattern_start), layout.answered),
            "location": analysis.item_locations,
            "error": analysis.precision.item_errors,
            **threshold_columns(analysis.thresholds),
            **({"slope": list(slopes.slopes.values())} if slopes else {}),
            **({"loading": dimension.loadings} if dimension else {}),
        }
    )


def persons(analysis: Analysis) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "row": list(analysis.rows),
            "location": analysis.fit.locations,
            "error": analysis.precision.person_errors,
        }
    )


def clusters(analysis: Analysis) -> pd.DataFrame | None:
    if analysis.clusters is None:
        return None
    return pd.DataFrame(
        {"testlet": name, "n_items": len(analysis.testlets[name]), "mean_q3": mean}
        for name, mean in analysis.clusters.mean_q3.items()
    )


def rules(analysis: Analysis) -> pd.DataFrame:
    return pd.DataFrame(map(asdict, analysis.rules))


def groups(analysis: Analysis) -> pd.DataFrame | None:
    differences = analysis.group.differences if analysis.group else ()
    return pd.DataFrame(map(asdict, differences)) if differences else None


def about(
    reading: ReadingSummary, entries: Mapping[str, object], notes: Sequence[object]
) -> pd.DataFrame:
    """What a saved table needs to be understood alone: data, settings, version and notes."""
    rows = {
        "source": reading.source,
        "n_persons": reading.n_persons,
        "n_items": len(reading.items),
        **entries,
        "version": __version__,
        "method_version": METHOD_VERSION,
    }
    return pd.DataFrame(
        [*rows.items(), *(("note", note) for note in notes)], columns=["name", "value"]
    )


def settings(analysis: Analysis) -> dict[str, object]:
    return {
        **analysis.null.method.to_dict(),
        "estimator": analysis.estimator,
        "generator": analysis.generator,
        "replicates": analysis.null.replicates,
        "alpha": analysis.alpha,
        "seed": analysis.null.seed,
        "person_reliability": analysis.precision.persons.reliability,
        "person_separation": analysis.precision.persons.separation,
        "item_reliability": analysis.precision.items.reliability,
        "item_separation": analysis.precision.items.separation,
    }


def _about(analysis: Analysis) -> pd.DataFrame:
    entries = {"verdict": verdict.headline(analysis), **settings(analysis)}
    return about(
        analysis.reading, entries, [*verdict.explanations(analysis), *verdict.notes(analysis)]
    )


TABLES = {
    "pairs": pairs,
    "tests": tests,
    "rules": rules,
    "q3": q3,
    "items": items,
    "clusters": clusters,
    "groups": groups,
    "persons": persons,
    "about": _about,
}
