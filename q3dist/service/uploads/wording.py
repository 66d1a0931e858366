"""Turns the reader's advice on command-line options into advice on the web page's fields."""

import re

_VALUE = r'[ =](?:"([^"]*)"|(\S+?)(?=[.;]?(?:\s|$)))'
_PHRASES = (
    (rf"add --missing{_VALUE}", r"enter \1\2 under “Missing codes”"),
    (rf"add --codes{_VALUE}", r"enter \1\2 under “Code range”"),
    (r"leave (it|the column) out of --items", r"untick \1"),
    (r"To leave (it|them) out, add --items .*", r"To leave \1 out, untick \1."),
    (r"by itself, with --items", "by itself, ticking only its items"),
    (r"If so, (use|leave out) --reverse.*", "If so, switch “Reverse” in the table of columns."),
    (r"Use --sheet for another:", "For another, enter its name under “Sheet”:"),
    (r"Use --header or --no-header to say which it is", "Say which it is under “First row”"),
    (r"Leave it out of the map:", "Correct its name or clear it:"),
    (r"\(min_pair_n\) ", ""),
)
_FIELDS = {
    "items": "“Item”",
    "missing": "“Missing codes”",
    "reverse": "“Reverse”",
    "codes": "“Code range”",
    "sheet": "“Sheet”",
    "header": "“First row”",
    "testlets": "The “Testlet” column",
}


def reworded(message: str) -> str:
    for phrase, replacement in _PHRASES:
        message = re.sub(phrase, replacement, message)
    return re.sub(rf"(?<!\S)--({'|'.join(_FIELDS)})\b", lambda found: _FIELDS[found[1]], message)
