"""Winsteps's Table 23.99, which lists only the largest residual correlations."""

import re

from q3dist.errors import InputError
from q3dist.formats.cells import to_number

_TITLE = re.compile(r"LARGEST\s+(\w*)[\w ]*?\s*RESIDUAL\s+CORRELATIONS", re.I)
_HEADING = re.compile(r"(CORREL-|RESIDUL)\W+ENTRY\W+ENTRY", re.I)
_BOX = re.compile(r"[|\u2502\u2551\u00b3\u00a6\t]")
_VALUE = re.compile(r"-?[01]?[.,]\d+|-?[01]")
_ITEM = re.compile(r"(\d+)\b\s*(.*)")
_UNBOXED = re.compile(r"(\S+)\s+(\d+(?:\s.*?)?)\s{2,}(\d+(?:\s.*)?)")

Pair = tuple[str, str, float]


def is_table_23_99(lines: list[str]) -> bool:
    return any(_TITLE.search(line) or _HEADING.search(line) for line in lines)


def read_largest(lines: list[str]) -> tuple[list[Pair], str | None]:
    """The listed pairs, and the type of residual if the title names it."""
    pairs, residuals = [], None
    for line in lines:
        if title := _TITLE.search(line):
            kind = title[1].lower()
            if kind not in ("standardized", "raw", "score", ""):
                raise InputError(f"This table is of {kind} residuals. Use PRCOMP=S or PRCOMP=R.")
            residuals = "raw" if kind == "score" else kind or None
        cells = [cell.strip() for cell in _BOX.split(line) if cell.strip()]
        if len(cells) == 1 and (unboxed := _UNBOXED.fullmatch(cells[0])):
            cells = list(unboxed.groups())
        if len(cells) == 5:  # a spreadsheet has parted the entry numbers from the labels
            cells = [cells[0], " ".join(cells[1:3]), " ".join(cells[3:])]
        if not cells or not _VALUE.fullmatch(cells[0].split()[0]) or cells[0][0].isalpha():
            continue
        items = [found[0] for cell in cells[1:] if (found := _ITEM.fullmatch(cell))]
        if len(items) != 2 or (value := to_number(cells[0])) is None:
            raise InputError(
                f"Cannot tell the items apart in this row of Table 23.99: {line.strip()[:80]!r}."
                " Copy the table as text, with its box."
            )
        pairs.append((" ".join(items[0].split()), " ".join(items[1].split()), value))
    if not any(value > 0 for *_, value in pairs):
        raise InputError(
            "This Table 23.99 lists no positive correlation, so the largest one is not in it. "
            "Have Winsteps write them all with ICORFILE=."
        )
    return pairs, residuals
