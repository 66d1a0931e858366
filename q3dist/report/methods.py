"""What every report says about the data and how Q3 was computed."""

from collections.abc import Iterable, Iterator, Sequence

from q3dist.method import Q3Method
from q3dist.report.content import Section, Table, Words
from q3dist.responses.model import ReadingSummary
from q3dist.version import __version__
from q3dist.wording import counted

PROGRAM_NAMES = {
    "winsteps": "Winsteps",
    "rumm": "RUMM2030",
    "mirt": "the R package mirt",
    "tam": "tam.modelfit in the R package TAM",
    "erm": "the R package eRm",
    "easyrasch2": "the R package easyRasch2",
}
_ITEM_ESTIMATORS = {
    "pairwise": "pairwise conditional maximum likelihood (Zwinderman, 1995)",
    "cml": "conditional maximum likelihood",
    "jml": "joint maximum likelihood without bias correction",
    "mml": "marginal maximum likelihood with a normal trait",
}
_PERSON_ESTIMATORS = {
    "wle": "person locations by weighted likelihood (Warm, 1989)",
    "ml": "person locations by maximum likelihood",
    "eap": "person locations as posterior means (EAP)",
    "posterior": "expected scores were averaged over each person's posterior distribution",
}
_CONVENTIONS = {
    "model": "the model",
    "item_estimator": "the item estimator",
    "estimator": "the person estimator",
    "residuals": "the type of residual",
    "extremes": "the treatment of extreme scores",
    "gaps": "the treatment of missing responses",
    "empty_categories": "the treatment of unused categories",
}


def subject(reading: ReadingSummary) -> str:
    size = f"{counted(reading.n_persons, 'person')}, {counted(len(reading.items), 'item')}"
    return f"{reading.source}: {size}" if reading.source else size


def data_section(reading: ReadingSummary, notes: Sequence[Words]) -> Section:
    items = reading.items
    if max(map(len, items)) > 14:  # figures shorten long names, and may then number them
        items = tuple(f"({number}) {item}" for number, item in enumerate(items, start=1))
    used = f"{reading.n_persons:,} of {reading.n_rows:,} rows, and these {len(items):,} items"
    wording = wording_table(reading, reading.items)
    return Section("The data that were used", [f"{used}: {'; '.join(items)}.", *notes, *wording])


def wording_table(
    reading: ReadingSummary, items: Iterable[str], title: str = "The items' wording"
) -> list[Table]:
    """These items beside their labels; no table if the file gave none."""
    labels = reading.item_labels
    rows = [{"Item": x, "Wording": labels[x]} for x in dict.fromkeys(items) if x in labels]
    return [Table(title, rows, words=("Wording",))] if rows else []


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


def model_name(top_score: int, model: str = "partial_credit") -> str:
    return "Rasch model" if top_score == 1 else f"{model.replace('_', ' ')} model"


def q3_method_sentences(
    method: Q3Method,
    top_score: int,
    pairs: str = "each pair of items",
    extreme_persons: int | None = None,
) -> list[str]:
    """How `method` gets from responses to Q3, for the `pairs` that were tested."""
    extremes = "persons with extreme scores"
    if method.extremes == "drop" and extreme_persons is not None:
        extremes = f"the {counted(extreme_persons, 'person')} with an extreme score"
    gaps = " A missing response counted as a residual of zero." * (method.gaps == "zero")
    closes = method.empty_categories == "close" and top_score > 1
    closed = " Scores above an unused category were moved down." * closes
    return [
        f"The item parameters of the {model_name(top_score, method.model)} were estimated by "
        f"{_ITEM_ESTIMATORS[method.item_estimator]}, and {_PERSON_ESTIMATORS[method.estimator]}."
        + closed,
        f"Q3 (Yen, 1984) was computed for {pairs} as the correlation of {method.residuals} "
        f"residuals, {'including' if method.extremes == 'keep' else 'excluding'} {extremes}.{gaps}",
        *_program_sentence(method, top_score),
    ]


def _program_sentence(method: Q3Method, top_score: int) -> Iterator[str]:
    if method.program is None:
        return
    preset = Q3Method.of(program=method.program)
    changed = [
        words
        for name, words in _CONVENTIONS.items()
        if getattr(method, name) != getattr(preset, name)
        and (name not in ("model", "empty_categories") or top_score > 1)
    ]
    but = f", except for {' and '.join(changed)}" * bool(changed)
    if method.program == "rumm":
        yield (
            f"These conventions approximate those of RUMM2030{but}; its exact computation is not "
            "published."
        )
    else:
        yield f"These are the default conventions of {PROGRAM_NAMES[method.program]}{but}."


def alpha_phrase(alpha: float) -> str:
    return f"\N{GREEK SMALL LETTER ALPHA} = {alpha:g}"
