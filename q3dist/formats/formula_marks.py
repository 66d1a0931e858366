"""The apostrophe that keeps text in a CSV file from being run as a formula."""

import re

_NUMBER = re.compile(r"[+-]?\d+([.,]\d+)?")
# Where the list separator is a semicolon, Excel also starts a cell after one.
_CELL_START, _FORMULA = r"(?:^|(?<=[;\r\n]))", r"(?='*\s*[=+\-@])"
_TO_MARK, _MARK = re.compile(_CELL_START + _FORMULA), re.compile(f"{_CELL_START}'{_FORMULA}")


def marked(text: str) -> str:
    return text if _NUMBER.fullmatch(text) else _TO_MARK.sub("'", text)


def unmarked(text: str) -> str:
    return _MARK.sub("", text) if "'" in text else text
