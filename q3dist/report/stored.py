"""The list of stored results, for a terminal."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from rich.console import Group, RenderableType

from q3dist.method import PROGRAMS, Q3Method
from q3dist.report.terminal import text_table

_HEADERS = ("Id", "items", "N", "cat.", "target", "SD", "spread", "method", "replicates")


def results_text(rows: Sequence[Mapping[str, Any]]) -> RenderableType:
    """`rows` are the `to_dict()` of stored results."""
    if not rows:
        return "No results are stored. `q3dist lookup` stores one whenever it has to simulate."
    opening = f"Stored results: {len(rows):,}, newest first. `q3dist results show ID` tells more."
    return Group(opening, "", text_table(_HEADERS, map(_cells, rows)))


def _cells(row: Mapping[str, Any]) -> list[str]:
    return [
        row["id"][:8],
        *(f"{row[name]:,}" for name in ("items", "n", "categories")),
        *(f"{row[name]:g}" for name in ("targeting", "person_sd", "item_spread")),
        _method(row),
        f"{row['replicates']:,}",
    ]


def _method(row: Mapping[str, Any]) -> str:
    """The program whose method it is, or how it differs from the default one."""
    method = Q3Method.take(dict(row))
    for program in PROGRAMS:
        if replace(method, program=program) == Q3Method.of(program=program):
            return program
    others = (x for name, x in vars(method).items() if x != getattr(Q3Method, name))
    return ", ".join(dict.fromkeys([method.residuals, *map(str, others)]))
