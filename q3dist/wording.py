"""Lists and counts as they appear in messages."""

from collections.abc import Iterable, Sequence


def listing(things: Iterable[object], most: int = 8, separator: str = ", ") -> str:
    """`a, b, c`, cut short as `a, b and 3 more`."""
    words = [str(thing) for thing in things]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return separator.join(words[:most]) + more


def counted(number: int, noun: str) -> str:
    """`1 row`, `2 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def row_numbers(rows: Sequence[object], most: int = 8) -> str:
    """`row 3`, `rows 3, 7`."""
    return f"row{'s' * (len(rows) > 1)} {listing(rows, most)}"


def excerpt(text: str) -> str:
    """A cell in quotes, cut short."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def code_range(low: float, high: float) -> str:
    """`0-4`, `-2 to 2`."""
    last = f"{' to ' if low < 0 else '-'}{high:.12g}" if low != high else ""
    return f"{low:.12g}{last}"
