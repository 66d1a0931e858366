"""The item tables of mirt and TAM, as thresholds: log P(k)/P(k-1) = theta - threshold k."""

import re
from collections import defaultdict
from itertools import pairwise

import numpy as np

from q3dist.arrays import Floats
from q3dist.errors import InputError
from q3dist.formats.cells import to_number
from q3dist.formats.estimates.columns import Columns
from q3dist.formats.small_table import Row

_MIRT = r"(items\.)?"  # as write.csv names the columns of coef(simplify = TRUE)
_XSI_STEP = re.compile(r"(?:(.+)[_:])?(Cat|step)(\d+)")


def mirt_list(rows: list[Row]) -> Columns | None:
    """`coef(fit)`: a row "par" for each item, or one for all under names such as "q1.d"."""
    items: dict[object, dict[str, float | None]] = defaultdict(dict)
    for above, row in pairwise(rows):
        if row.cells[0] == "par":
            for name, cell in zip(filter(None, above.cells), row.cells[1:], strict=False):
                item, _, parameter = name.rpartition(".")
                items[item or row.number][parameter] = to_number(cell)
    listed = [item for item in items.values() if item.keys() & {"a", "a1"}]
    names = list(dict.fromkeys(name for item in listed for name in item))
    values = [np.array([item.get(name) for item in listed], float) for name in names]
    return Columns(names, values, []) if listed else None


def check_is_rasch(table: Columns) -> None:
    """Refuse the columns by which mirt and TAM show free slopes, guessing or more dimensions."""
    fixed = {r"a1?|alpha|B\.Cat1\.Dim1|u": 1, r"g|a[2-9]|B\.Cat1\.Dim[2-9]": 0}
    for pattern, value in fixed.items():
        for at in table.named(f"{_MIRT}({pattern})"):
            if (np.abs(table.values[at] - value) > 1e-3).any():
                raise InputError(
                    f"{table.names[at]} is not {value} for every item, so this is not a Rasch "
                    'model. In mirt use itemtype = "Rasch", and in TAM use tam.mml.'
                )


def from_mirt(table: Columns) -> Floats | None:
    """`coef` gives intercepts d, or thresholds b with IRTpars = TRUE."""
    if not table.named(_MIRT + "a1?") or not table.named(_MIRT + r"[bd]\d*"):
        return None
    known = table.named(_MIRT + r"(a\d*|ak\d+|[bd]\d*|g|u)|means|F1|cov.*")
    is_graded = table.named(_MIRT + "d1") and not table.named(_MIRT + "d0")
    if is_graded or len(known) < len(table.names):
        raise table.unclear('Of mirt\'s models, only itemtype = "Rasch" can be read.')
    if table.named(_MIRT + "d0?"):
        single, steps = -table.block(_MIRT + "d"), -np.diff(table.block(_MIRT + r"d\d+"))
    else:
        single, steps = table.block(_MIRT + "b"), table.block(_MIRT + r"b\d+")
    if not single.size or not steps.size:
        return single if single.size else steps
    steps[:, 0] = np.where(np.isnan(steps[:, 0]), single[:, 0], steps[:, 0])
    return steps


def from_tam(table: Columns) -> Floats | list[Floats] | None:
    """`fit$item` has the thresholds' running sums, and `fit$xsi` the model's own parameters."""
    if (sums := table.block(r"AXsi_\.Cat\d+")).size:
        check_is_rasch(table)
        return np.diff(sums, prepend=0)
    if len(table.named(r"Cat\d+")) == len(table.names) > 1:
        raise InputError(
            "these look like the Thurstonian thresholds of tam.threshold, which are not the "
            "model's. Give the table fit$item."
        )
    xsi = table.first("xsi")
    if xsi is None or not any(map(_XSI_STEP.fullmatch, table.labels)):
        return None
    whole: dict[str, list[float]] = defaultdict(list)  # partial credit, or an item's location
    steps: dict[str | None, list[float]] = defaultdict(list)  # which sum to 0, but for the last
    for label, value in zip(table.labels, xsi, strict=True):
        match = _XSI_STEP.fullmatch(label)
        if match is None or (match[1] and match[2] == "Cat"):
            whole[match[1] if match else label].append(value)
        else:
            steps[match[1]].append(value)
    if steps.keys() - {None, *whole}:
        raise InputError("this xsi has steps that belong to no item. Give the table fit$item.")
    own = (steps.get(item, steps.get(None, [])) for item in whole)
    return [np.add(x, [*s, -sum(s)]) for x, s in zip(whole.values(), own, strict=True)]
