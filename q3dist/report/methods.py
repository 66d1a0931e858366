"""What every report says about the data and the model."""

from collections.abc import Sequence

from q3dist.report.content import Section, Words
from q3dist.responses.model import ReadingSummary
from q3dist.version import __version__
from q3dist.wording import counted


def subject(reading: ReadingSummary) -> str:
    size = f"{counted(reading.n_persons, 'person')}, {counted(len(reading.items), 'item')}"
    return f"{reading.source}: {size}" if reading.source else size


def data_section(reading: ReadingSummary, notes: Sequence[Words]) -> Section:
    items = reading.items
    if max(map(len, items)) > 14:  # figures shorten long names, and may then number them
        items = tuple(f"({number}) {item}" for number, item in enumerate(items, start=1))
    used = f"{reading.n_persons:,} of {reading.n_rows:,} rows, and these {len(items):,} items"
    return Section("The data that were used", [f"{used}: {'; '.join(items)}.", *notes])


def data_sentence(reading: ReadingSummary, task: str) -> str:
    missing = reading.n_missing / (reading.n_persons * len(reading.items))
    share = "under 0.1%" if missing < 0.001 else f"{missing:.1%}"
    gaps = f" ({share} of responses missing, none imputed)" if missing else ""
    turned = len(reading.reversed_items)
    return (
        f"{task} with q3dist {__version__} in the responses of "
        f"{counted(reading.n_persons, 'person')} to {counted(len(reading.items), 'item')}{gaps}"
        + (f", after reverse-scoring {counted(turned, 'item')}." if turned else ".")
    )


def model_name(top_score: int) -> str:
    return "Rasch model" if top_score == 1 else "partial credit model"


def alpha_phrase(alpha: float) -> str:
    return f"\N{GREEK SMALL LETTER ALPHA} = {alpha:g}"
