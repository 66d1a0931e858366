"""The separator of a table of numbers.

CleverCSV alone is misled by a column of comments, so it only chooses among the likely ones.
"""

import re

SEPARATORS = "\t;,|"
_ONE_COLUMN = "\x1f"  # a separator that no text has
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_DECIMAL_COMMA = re.compile(r"\s*[-\u2212]?\d+(,\d+)?\s*")
_SAMPLE_CHARACTERS = 20_000


def find_separator(lines: list[str]) -> str:
    """The separator that most of these lines have."""
    if lines and (declared := _DECLARED_SEPARATOR.fullmatch(lines[0])):
        return declared[1]
    bare = [_QUOTED.sub("q", line).strip(" \r\n") for line in lines]
    if not (found := _in_most(bare, SEPARATORS)):
        # A short file may have as many titles and footnotes as rows of numbers.
        numeric = list(filter(_is_mostly_digits, bare))
        bare = numeric if len(numeric) > 1 else bare
        found = _in_most(bare, SEPARATORS)
    if found == [","] and _is_one_column_of_decimals(lines):
        return _ONE_COLUMN
    if not found:
        return " " if _in_most(bare, " ") else _ONE_COLUMN
    if len(found) == 1:
        return found[0]
    from clevercsv import Detector

    sample = "\n".join(bare)[:_SAMPLE_CHARACTERS]
    dialect = Detector().detect(sample, delimiters=found, method="consistency")
    return str(dialect.delimiter) if dialect and dialect.delimiter in found else found[0]


def _in_most(lines: list[str], marks: str) -> list[str]:
    return [mark for mark in marks if 2 * sum(mark in line for line in lines) > len(lines)]


def _is_mostly_digits(line: str) -> bool:
    return sum(map(str.isdigit, line)) > sum(map(str.isalpha, line))


def _is_one_column_of_decimals(lines: list[str]) -> bool:
    """Tell `0,53` as one number from two: by a header without a comma, or by `-0,` or `,05`."""
    if not all(_DECIMAL_COMMA.fullmatch(line) for line in lines[1:]):
        return False
    return "," not in lines[0] or any(re.search(r"[-\u2212]0,|,0\d", line) for line in lines)
