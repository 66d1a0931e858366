"""Power as DataFrames. Numbers are not rounded."""

import pandas as pd

from q3dist.planning.result import PowerResult
from q3dist.report.power import verdict
from q3dist.version import METHOD_VERSION, __version__


def _about(result: PowerResult) -> pd.DataFrame:
    entries = {
        "verdict": verdict.headline(result),
        "target": result.target,
        "alpha": result.alpha,
        **result.method.to_dict(),
        **vars(result.sampling),
        "version": __version__,
        "method_version": METHOD_VERSION,
    }
    notes = [*verdict.explanations(result), *verdict.assumptions(result)]
    return pd.DataFrame(
        [*entries.items(), *(("note", x) for x in notes)], columns=["name", "value"]
    )


TABLES = {"power": lambda result: pd.DataFrame(result.rows()), "about": _about}
