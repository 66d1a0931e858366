"""A rough price of one replicate, for sizing tasks and refusing jobs."""

from q3dist.null.design import Design

_NANOSECONDS_A_PATTERN = {"cml": 55, "mml": 11, "jml": 7}  # for each threshold


def shape_seconds(persons: int, items: int, thresholds: int) -> float:
    """Seconds on one recent core, for complete data."""
    categories = 1 + thresholds / items
    pairs = items * (items + 8) / 2
    per_response = (0.35 + 0.17 * categories) * (2 if categories > 7 else 1)
    # Each two categories are counted as bits, unless a step for each sum is less.
    counting = min(0.0035 * categories**2, 0.14 + 0.007 * categories)
    # The fewer persons a category has, the more steps its estimate takes.
    steps = min(4 + 2.5 * categories**2 / persons**0.7 + categories / 4, 60)
    per_step = pairs * 0.35 * (categories**2 - 2) + 0.12 * thresholds**2 + 300
    nanoseconds = persons * (items * per_response + pairs * (0.025 + counting)) + steps * per_step
    return 1e-9 * (1_500 + nanoseconds)


def pattern_seconds(patterns: int, thresholds: int, item_estimator: str) -> float:
    """What the patterns of answered items add. Pairwise estimation does not see them."""
    return 1e-9 * _NANOSECONDS_A_PATTERN.get(item_estimator, 0) * patterns * thresholds


def replicate_seconds(design: Design) -> float:
    return shape_seconds(design.n, design.items, design.items * (design.categories - 1))
