"""Answers in words: labels that carry their code, labels in a given order, and finding both."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from q3dist.arrays import Floats
from q3dist.errors import Doubt, InputError, Message, Setting
from q3dist.formats.cells import to_number, to_text, to_word
from q3dist.formats.columns import FEW_VALUES, TEXT, Column, sample_rows
from q3dist.formats.tables import Table
from q3dist.responses import naming
from q3dist.responses.options import Missing
from q3dist.responses.relations import Relations
from q3dist.responses.selection import as_option
from q3dist.wording import excerpt, listing

_CODE = r"([+-]?\d{1,3})"
_CODE_LAST = re.compile(rf"\D.*?(?:[(\[]{_CODE}[)\]]|(?<!\d)[=:] ?{_CODE})")
_CODE_FIRST = re.compile(rf"[(\[]?{_CODE}(?: ?[-\u2013\u2014=.:)\]] ?| \(| (?=\D+$))[^\W\d].*")
# These two only shape a suggestion, which the user is asked to check.
_NO_ANSWER = re.compile(
    r"\W*|.*(know|applicable|not apply|prefer not|rather not|no answer|not answered|no response"
    r"|refus|declin|skip|missing|omit|wei(ß|ss) nicht|keine angabe|no s[eé]\b|no sabe|sais pas"
    r"|weet (ik )?niet|ved ikke|vet (ikke|ej|inte)|não sei|non so\b).*"
    r"|-\d+|9[6-9]|999|dk|n/?a|k\.? ?a\.?|ns/nc"
)
_LOW_END = re.compile(
    r"\b(n[oe]|not?|never|none|nie(mals)?|nicht|nein|nunca|nada|jamais|non|pas|mai|não|nooit|niet"
    r"|nee|aldri[g]?|ikke|inte|nej|poor|bad|wrong|incorrect|false|n|low)\b|dis|desac|désac|oneens|uenig"
    r"|никогда|не согл|不|ない"
)


def means_no_answer(text: str) -> bool:
    return bool(_NO_ANSWER.fullmatch(text.casefold()))


def with_stated_codes(column: Column) -> Column:
    """Read "Agree (4)" and "4 - Agree" as 4, if most of the column's text is like that."""
    if not column.n_text or column.n_distinct > 4 * FEW_VALUES:
        return column
    numbers, labels = column.numbers.copy(), dict[float, str]()
    for position in np.flatnonzero((numbers == TEXT) & (column.counts > 0)).tolist():
        text = to_text(column.cells[position])
        if match := _CODE_LAST.fullmatch(text) or _CODE_FIRST.fullmatch(text):
            numbers[position] = code = float(match[match.lastindex or 1])
            if labels.setdefault(code, text).casefold() != text.casefold():
                return column  # such as "2 days" and "2 weeks"
    left = [word for word, x in zip(column.words, numbers, strict=True) if word and x == TEXT]
    if not labels or not all(map(means_no_answer, left)):
        return column
    return replace(column, numbers=numbers, value_labels=labels)


def with_labels(column: Column, scales: Sequence[Sequence[str]]) -> Column:
    """Score by the list that has most of the column's answers. Other answers stay text."""
    if not scales or not 0 < column.n_distinct <= 200:
        return column
    counts = column.word_counts
    scale = max(scales, key=lambda each: sum(counts[to_word(label)] for label in each))
    codes = {to_word(label): float(code) for code, label in enumerate(scale)}
    known = [word for word in counts if word in codes]
    in_words = any(to_number(word) is None for word in known)
    share = sum(counts[word] for word in known) / counts.total()
    if share < 1 and not (in_words and (share > 0.5 or len(known) > 1)):
        return column
    numbers = np.array([codes.get(word, TEXT) if word else np.nan for word in column.words])
    labels = {float(code): label for code, label in enumerate(scale)}
    return replace(column, numbers=numbers, value_labels=labels, coding="labels")


def check_text_answers(
    table: Table, candidates: Sequence[int], missing: Missing, is_stated: bool
) -> None:
    """Stop where the items' answers are words or letters, and suggest the labels' order."""
    few = [
        i for i in candidates if table.columns[i].is_few_valued and table.columns[i].n_distinct > 1
    ]
    worded = [i for i in few if table.columns[i].n_text and not table.columns[i].coding]
    groups = [x for x in _by_vocabulary(table, worded) if len(x) >= 3 and _are_words(table, x)]
    if not groups:
        return
    names, numeric = table.names, set(few).difference(*groups)
    numeric = {i for i in numeric if 2 * table.columns[i].n_text < table.columns[i].n_filled}
    stems = {naming.stem(names[i]) for i in numeric if naming.is_numbered(names[i])}

    def is_numbered(group: list[int]) -> bool:
        return table.has_header and all(naming.is_numbered(names[position]) for position in group)

    groups.sort(key=lambda group: (is_numbered(group), len(group)), reverse=True)
    is_main = len(groups[0]) > len(numeric) or (is_numbered(groups[0]) and not stems)
    groups = [
        group
        for group in groups
        if is_stated
        or naming.stem(names[group[0]]) in stems
        or (is_main and (group is groups[0] or is_numbered(group)))
    ]
    if groups:
        raise _text_answers(table, groups, missing)


def _by_vocabulary(table: Table, positions: list[int]) -> list[list[int]]:
    """Groups of columns that share most of their answers."""
    groups: list[tuple[set[str], list[int]]] = []
    for position in sorted(positions, key=lambda i: -table.columns[i].n_distinct):
        words = {word for word in table.columns[position].word_counts if not means_no_answer(word)}
        for known, members in groups:
            if 3 * len(words & known) >= 2 * len(words) > 0 and len(words | known) <= FEW_VALUES:
                known |= words
                members.append(position)
                break
        else:
            groups.append((words, [position]))
    return [sorted(members) for _, members in groups]


def _spellings(table: Table, group: list[int]) -> dict[str, str]:
    """Each answer as first written, by its word."""
    found: dict[str, str] = {}
    for column in (table.columns[position] for position in group):
        for word, cell in zip(column.words, column.cells, strict=True):
            if word:
                found.setdefault(word, word if to_number(word) is not None else to_text(cell))
    return found


def _are_words(table: Table, group: list[int]) -> bool:
    """Rather than codes, with some text for no answer. Only a scale's ends may be in words."""
    words = [word for word in _spellings(table, group) if not means_no_answer(word)]
    numbers = sorted(x for x in map(to_number, words) if x is not None)
    if len(numbers) < 2 or len(numbers) == len(words):
        return len(words) - len(numbers) >= 2
    order = _in_order([table.columns[position] for position in group], words)
    ends = [to_number(word) is None for word in (order[0], order[-1])]
    return all(ends) or (numbers[0] > 1 and any(ends))


def _text_answers(table: Table, groups: list[list[int]], missing: Missing) -> InputError:
    spellings = [_spellings(table, group) for group in groups]
    where = excerpt(as_option(table.names, sorted(set().union(*groups)))).strip("'")
    absent = sorted({text for each in spellings for text in each.values() if means_no_answer(text)})
    scales = []
    for group, written in zip(groups, spellings, strict=True):
        words = [word for word in written if not means_no_answer(word)]
        letters = sorted(word.upper() for word in words if len(word) == 1 and word.isalpha())
        if 2 * len(letters) > len(words) and (letters[0] == "A" or letters == ["F", "T"]):
            return InputError(
                f"{table.source} has the letters {listing(letters)} in {where}: chosen options "
                "that are not scored yet. Give the right answer to each item with ",
                Setting("key"),
                ", or in a first row whose ID is KEY. If they are grades on one scale, give them "
                "lowest first with ",
                Setting("labels"),
                ".",
            )
        scales.append([written[x] for x in _in_order([table.columns[i] for i in group], words)])
    found = listing(map(excerpt, [*(label for scale in scales for label in scale), *absent]), 30)
    lists = "|".join(Setting("labels", scale).typed() for scale in scales)
    return Doubt(
        f"{table.source} has answers in words in {where}: {found}.",
        fix=[
            Setting("labels", lists if scales[1:] else scales[0]),
            *[missing.plus(absent)] * bool(absent),
        ],
        otherwise=Message(
            "The labels' order is a guess from the data: check that it runs from lowest to "
            "highest. If one answer to each item is right, give ",
            Setting("key"),
            " instead.",
        ),
    )


def _in_order(columns: list[Column], words: list[str]) -> list[str]:
    """The order in which the answers go with the other items, by reciprocal averaging."""
    place = {word: float(at) for at, word in enumerate(words)}
    coded = [
        replace(x, numbers=np.array([place.get(w, np.nan) for w in x.words])) for x in columns[:60]
    ]
    chosen = sample_rows(coded)[:, :, None] == np.arange(len(words))
    counts, answered = chosen.sum(axis=0), chosen.any(axis=2)
    centred = (chosen - counts / counts.sum(axis=1, keepdims=True).clip(min=1)) * answered[
        :, :, None
    ]
    spread = np.linalg.pinv(np.einsum("pia,pib->ab", centred, centred, dtype=float))

    def settle(scores: Floats) -> tuple[float, Floats]:
        for _ in range(8):
            relations = Relations(np.where(answered, chosen @ scores, np.nan))
            scores = spread @ np.einsum("pia,pi->a", centred, np.nan_to_num(relations.rest))
            scores /= np.abs(scores).max() + 1e-12
        return relations.coherence, scores

    # From a poor start it can settle on "extreme against middle".
    scores = max(map(settle, np.eye(len(words))), key=lambda found: found[0])[1]
    order = [words[at] for at in np.argsort(scores).tolist()]
    numbers = [x for x in map(to_number, order) if x is not None]
    lowness = Counter({at: bool(_LOW_END.search(word)) for at, word in enumerate(order)})
    lean = sum(is_low * (at - (len(order) - 1) / 2) for at, is_low in lowness.items())
    if numbers[0] > numbers[-1] if len(numbers) > 1 else lean > 0:
        order.reverse()
    rising = iter(sorted((word for word in order if to_number(word) is not None), key=float))
    return [word if to_number(word) is None else next(rising) for word in order]
