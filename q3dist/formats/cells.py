"""One cell as text, and as a number."""

import math
import re
import unicodedata
from decimal import Decimal
from numbers import Real

# "None" and "-" are not here: either may be the lowest answer.
_MISSING = {"", ".", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "#null!", "\\n"}
_STATA_MISSING = re.compile(r"\.[a-z]")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?")
_FORCED_TEXT = re.compile(r"""^(?:="(.*)"|'([-+\d.,]+)'?)$""")  # how spreadsheets mark text
_MINUS_SIGNS = str.maketrans(dict.fromkeys("\u2212\u2012\u2013\u2010\u2011\uff0d", "-"))
_INVISIBLE = (
    dict.fromkeys(  # control characters, which a terminal would obey, and those of no width
        [*range(9), *range(14, 32), *range(127, 160), *map(ord, "\ufeff\u200b\u200e\u200f\u2060")]
    )
)
R_MISSING = -(2**31)  # R's integer NA, as reticulate passes it
TRUTH_VALUES = {"true": 1.0, "false": 0.0}


def to_text(cell: object) -> str:
    """A cell as its author sees it: no padding, 3 for 3.0, and nothing for None or NaN."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.0f}" if cell.is_integer() else str(cell)
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    text = "" if cell is None else str(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text).translate(_INVISIBLE)
    text = text.strip()
    return _FORCED_TEXT.sub(r"\1\2", text) if text[:1] in ("=", "'") else text


def to_number(cell: object) -> float | None:
    """A cell's number; NaN if it is empty or a spelling of NA; None if it is other text.

    A comma is a decimal mark, never a thousands separator. TRUE is 1 and FALSE is 0.
    """
    if isinstance(cell, str):  # two short cuts for long columns of IDs
        if cell.isdecimal() and len(cell) < 300:
            return float(cell)
        if len(cell) > len("false") and cell[0].isalpha() and cell[-1].isalnum():
            return None
    if isinstance(cell, str) or not isinstance(cell, Real | Decimal):
        text = to_text(cell).lower()
        if not text.isascii():
            text = unicodedata.normalize("NFKC", text).translate(_MINUS_SIGNS)
        if not _NUMBER.fullmatch(text):
            is_missing = text in _MISSING or _STATA_MISSING.fullmatch(text)
            return math.nan if is_missing else TRUTH_VALUES.get(text)
        cell = text.replace(",", ".")
    number = float(cell)
    return None if math.isinf(number) else math.nan if number == R_MISSING else number


def to_word(cell: object) -> str:
    """A cell for comparing answers: 1.0 is "1", letter case is ignored, and missing is ""."""
    number = to_number(cell)
    return " ".join(to_text(cell if number is None else number).casefold().split())
