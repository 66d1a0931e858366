"""The syntax of a Winsteps control file: keywords, item labels and data lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from q3dist.errors import InputError, Place
from q3dist.wording import excerpt

_MARKS = re.compile(r"^[ \t]*&INST\b|(?:^|[ ,])(?:NI|ITEM1)[ \t]*=[ \t]*\d", re.I | re.M)
_UNCOMMENTED = re.compile(r"""(?:"[^"]*"|'[^']*'|[^;])*""")
_NAME = r"[@$]?[A-Za-z][\w-]*"
_ASSIGNMENT = re.compile(
    rf"""[\s,]*({_NAME}|@[^=]+?)\s*=\s*(?:"([^"]*)"|'([^']*)'|(.*?)(?=[\s,]+{_NAME}\s*=|\s*$))"""
)
_END_OF_LABELS = re.compile(r"\s*END ?(NAMES|LABELS)\b", re.IGNORECASE)

# By full name, the shortest abbreviation. The reader honours the first group and refuses the
# second. Any other keyword concerns Winsteps' own output.
_HONOURED = """NI ITEM1 NAME1 NAMEL.ENGTH XWI.DE COD.ES MISS.CORE KEYS.CR NEW.SCORE RESC.ORE IREF.ER
    ISG.ROUPS IDEL.ETE PDEL.ETE DATA ILF.ILE INUM.B STK.EEP MODE.LS"""
_REFUSED = """IDF.ILE PDF.ILE ISEL.ECT PSEL.ECT IAF.ILE PAF.ILE SAF.ILE IWE.IGHT PWE.IGHT CUTL.O
    CUTH.I EDF.ILE FORM.AT MFO.RMS DELI.MITER SEP.ARATOR ALPH.ANUM KEYF.ROM KEYFRM KEYFO.RM
    GRPF.ROM GRPFRM MODF.ROM MODFRM RESF.ROM RESFRM PAIR.ED SDF.ILE SDEL.ETE SPF.ILE SPSS
    IDELQ.U PDELQ.U SDELQ.U IANC.HQU PANC.HQU SANC.HQU IDROP.EXTREME PDROP.EXTREME ISRAN.GE
    SFUN.CTION TARG.ET PSAMP.LE"""
_SYNONYMS = {
    "NAML.ENGTH": "NAMELENGTH",
    "MISSI.NGSCORED": "MISSCORE",
    "GRO.UPS": "ISGROUPS",
    "KEY": "KEY1",
}
_FULL_NAMES = {name: name.replace(".", "") for name in f"{_HONOURED} {_REFUSED}".split()}
REFUSED = set(_REFUSED.replace(".", "").split())
HONOURED = set(_HONOURED.replace(".", "").split())


@dataclass
class ControlFile:
    """`values` are by full keyword; a list's lines are joined by line feeds."""

    values: dict[str, str] = field(default_factory=dict)
    labels: list[str] = field(default_factory=list)
    data_start: int = 0  # the position of the first line after the labels


def is_control_file(head: str) -> bool:
    return len(_MARKS.findall(head)) >= 2


def _full_name(keyword: str) -> str:
    keyword = keyword.upper().replace("-", "")
    for name, full in (_FULL_NAMES | _SYNONYMS).items():
        if keyword.startswith(name.split(".")[0]) and name.replace(".", "").startswith(keyword):
            return full
    return keyword


def _uncommented(line: str) -> str:
    return match[0].strip() if (match := _UNCOMMENTED.match(line)) else ""


def parse_control_file(source: str, lines: list[str]) -> ControlFile:
    control, numbered = ControlFile(), enumerate(lines, start=1)
    number = 0
    for number, line in numbered:
        text = re.sub(r"(?i)^&INST\b", "", _uncommented(line))
        while text.endswith("+") and (following := _uncommented(next(numbered, (0, ""))[1])):
            text = _continued(text, following)
        text, *ended = re.split(r"(?i)(?:^|\s)&END\b", text)
        while text.strip(" \t,"):
            if not (match := _ASSIGNMENT.match(text)):
                raise InputError(
                    f"{source}, row {number}: {excerpt(text)} is not KEYWORD=value. The keywords "
                    "of a control file end with &END.",
                    place=Place(number),
                )
            keyword, value, text = (
                _full_name(match[1]),
                "".join(match.groups("")[1:]),
                text[match.end() :],
            )
            if keyword == "TITLE" and match[4]:  # its text may have any signs in it
                text = ""
            control.values[keyword] = _list(numbered) if match[4] == "*" else value
        if ended:
            break
    control.data_start = number
    if control.values.get("INUMB", "N")[:1].upper() != "Y":
        ends = (at for at in range(number, len(lines)) if _END_OF_LABELS.match(lines[at]))
        if (end := next(ends, len(lines) if "DATA" in control.values else None)) is None:
            raise InputError(f"{source} has no END NAMES between its item labels and its data.")
        labels = (line.partition(";")[0] for line in lines[number:end] if line.strip()[:1] != ";")
        control.labels = [" ".join(label.split()) for label in labels if label.strip()]
        control.data_start = end + 1
    return control


def _continued(text: str, following: str) -> str:
    """Join lines at their plus signs. In a list of files, a single plus sign stays."""
    if not following.startswith("+"):
        return text + following
    text, following = text[:-1], following[1:]
    is_requoted = text.rstrip()[-1:] == following.lstrip()[:1] in ('"', "'")
    return text.rstrip()[:-1] + following.lstrip()[1:] if is_requoted else text + following


def _list(numbered: Iterator[tuple[int, str]]) -> str:
    entries = []
    for _, line in numbered:
        if (text := _uncommented(line)) == "*":
            break
        entries.append(text)
    return "".join(f"{entry}\n" for entry in entries if entry)
