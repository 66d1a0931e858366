"""How numbers and names are written in sentences and tables."""

import math
import re
from collections.abc import Sequence


def decimal(value: float | None, digits: int = 3) -> str:
    """A number, or a dash for one that does not exist."""
    if value is None or not math.isfinite(value):
        return "-"
    return f"{value:z.{digits}f}"


def p_value(p: float | None) -> str:
    """Three decimals, or two significant digits below that."""
    if p is None or not p < 0.001 or p <= 0:
        return decimal(p)
    return f"{p:.1e}" if p < 9.5e-5 else f"{p:.4f}"


def first_few(names: Sequence[str], most: int) -> str:
    """Names separated by semicolons, the later ones only counted."""
    more = f"; and {len(names) - most:,} more" if len(names) > most else ""
    return "; ".join(names[:most]) + more


def tail_p_value(p: float) -> str:
    """For tests from large-sample theory, which is not to be trusted further into the tail."""
    return "<0.0001" if p < 1e-4 else p_value(p)


def p_phrase(p: float) -> str:
    return "p < 0.0001" if p < 1e-4 else f"p = {p_value(p)}"


def rest_note(shown: int, total: int, noun: str) -> str:
    return f" {shown:,} of {total:,} {noun} are shown; the saved tables have all." * (shown < total)


def with_minus_sign(cell: str) -> str:
    """Numbers for print, where a hyphen is too short."""
    return re.sub(r"(?<![\w.])-(?=\d)", "\N{MINUS SIGN}", cell)
