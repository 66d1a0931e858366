"""Tables as R's console and Winsteps print them: aligned by spaces, in parts, and wrapped."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise, takewhile

from q3dist.formats.cells import to_number

Numbered = tuple[int, list[str]]

_R_MARK = re.compile(r"(## |#> )?\s*(\[\d+,\]\s|\[,\d+\]|\$[\w.`]+\s*$|> \w|Q3 summary)|## |#> ")
_WINSTEPS_ROW = re.compile(r"[;\s]*\d+ +-?[\d.]+(\s|$)")
_POSITION = re.compile(r"\[(\d+,|,\d+)\]")
_COMMENT = re.compile(r"^(##|#>)")
_HEAD_LINES = 50


def is_printout(lines: Iterable[str]) -> bool:
    """Whether commas and semicolons in this text would mislead a search for its separator."""
    head = list(islice(filter(str.strip, lines), _HEAD_LINES))
    if head and head[0].startswith(";") and _WINSTEPS_ROW.match(head[-1]):
        return True
    return any(map(_R_MARK.match, head)) and not any("\t" in line for line in head)


def split_printout(lines: Iterable[str]) -> list[list[str]]:
    """The words of each line. A command at R's prompt has none."""
    return [[] if line.startswith("> ") else _COMMENT.sub("", line).split() for line in lines]


def tidied(rows: list[Numbered], sections: Sequence[str]) -> list[Numbered]:
    """Of a printed list, the first of `sections` that it has; in one piece, without `[1,]`."""
    starts = {cells[0]: at for at, (_, cells) in enumerate(rows) if cells[0].startswith("$")}
    if wanted := [starts[f"${name}"] for name in sections if f"${name}" in starts]:
        rest = rows[wanted[0] + 1 :]
        rows = list(takewhile(lambda row: not row[1][0].startswith(("$", "attr(")), rest))
    return [
        (number, [x for x in cells if not _POSITION.fullmatch(x)] if "[" in cells[0] else cells)
        for number, cells in _unwrapped(rows)
    ]


def _is_header(cells: list[str]) -> bool:
    words = filter(None, cells)
    if (first := next(words)).isdecimal():
        return all(word == str(number) for number, word in enumerate(words, int(first) + 1))
    return all(to_number(word) is None for word in words)


def _unwrapped(rows: list[Numbered]) -> list[Numbered]:
    """R prints a wide table in blocks, each with a header of its own and the same row names."""
    heads = [at for at, (_, cells) in enumerate(rows) if _is_header(cells)]
    for start, following in pairwise(heads):
        size = following - start
        blocks: list[list[list[str]]] = []
        while size > 2 and _continues(
            rows[start:following], rows[following:][len(blocks) * size :]
        ):
            at = following + len(blocks) * size
            blocks.append([list(filter(None, cells)) for _, cells in rows[at : at + size]])
        if blocks:
            joined = [list(filter(None, cells)) for _, cells in rows[start:following]]
            for block in blocks:
                joined[0] += block[0]
                shared = list(map(_shared_words, joined[1:], block[1:]))
                for row, more, label in zip(joined[1:], block[1:], shared, strict=True):
                    # A value may agree by chance, but then it is a number.
                    row += more[label if to_number(more[label - 1]) is None else min(shared) :]
            numbers = (number for number, _ in rows[start:following])
            rest = rows[following + len(blocks) * size :]
            return [*rows[:start], *zip(numbers, joined, strict=True), *rest]
    return rows


def _continues(first: list[Numbered], rest: list[Numbered]) -> bool:
    return (
        len(rest) >= len(first)
        and _is_header(rest[0][1])
        and rest[0][1] != first[0][1]
        and all(a[0] and a[0] == b[0] for (_, a), (_, b) in zip(first[1:], rest[1:], strict=False))
    )


def _shared_words(first: list[str], second: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))))
