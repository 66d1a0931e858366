"""Content as a Word document, with tables that can be edited."""

import io
from datetime import UTC, datetime
from itertools import count
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Inches, Pt, RGBColor

from q3dist.errors import Wording
from q3dist.report.content import Illustration, Table, charts_of, report_of
from q3dist.report.drawing import WIDTH
from q3dist.report.numbers import with_minus_sign
from q3dist.report.references import HOW_TO_CITE, cited
from q3dist.report.rendering import render_chart
from q3dist.version import __version__

_DPI = 220  # Word reduces sharper pictures to this when it saves
_RULE = 'w:val="single" w:sz="6" w:color="000000"'
# Lines above, below and under the headings only, as journals set tables.
_TABLE_STYLE = f"""
<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="ResultTable">
  <w:name w:val="Result Table"/><w:basedOn w:val="TableNormal"/>
  <w:tblPr>
    <w:tblBorders><w:top {_RULE}/><w:bottom {_RULE}/></w:tblBorders>
    <w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>
  </w:tblPr>
  <w:tblStylePr w:type="firstRow">
    <w:rPr><w:b/></w:rPr>
    <w:tcPr><w:tcBorders><w:bottom {_RULE}/></w:tcBorders><w:vAlign w:val="bottom"/></w:tcPr>
  </w:tblStylePr>
</w:style>"""
_SHADE = 'w:val="clear" w:color="auto" w:fill="FBF0E8"'
_LONGEST_UNBROKEN = 20  # rows


def render_word(result: Any, wording: Wording) -> bytes:
    """The report as a .docx file. The paragraphs for a manuscript follow the verdict."""
    report, document = report_of(result, wording), _blank_document()
    document.core_properties.title = report.title
    document.add_heading(report.title, 0)
    document.add_paragraph(f"{report.subject}. Analysed with q3dist {__version__}.", "Note")
    document.add_paragraph().add_run(report.headline, "Strong")
    for line in report.explanations:
        document.add_paragraph(line)
    for title, sentences in report.paragraphs.items():
        document.add_heading(title)
        document.add_paragraph(" ".join(sentences))
    tables, figures = count(1), count(1)
    for section in report.sections:
        document.add_heading(section.title)
        for part in section.parts:
            if isinstance(part, Table):
                _add_table(document, part, next(tables))
            elif isinstance(part, Illustration):
                _add_figure(document, part, next(figures), result)
            else:
                document.add_paragraph(part)
    document.add_heading("References")
    for work in cited([*report.methods, *report.results], report.works):
        document.add_paragraph(work, "Reference")
    document.add_paragraph(HOW_TO_CITE, "Reference")
    document.save(content := io.BytesIO())
    return content.getvalue()


def _blank_document() -> Any:
    document: Any = docx.Document()
    page, styles, about = document.sections[0], document.styles, document.core_properties
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = (Cm(21) - Inches(WIDTH)) // 2
    page.top_margin = page.bottom_margin = Cm(2)
    about.author, about.comments = "", f"Made by q3dist {__version__}"
    about.created = about.modified = datetime.now(UTC)
    for setting in document.settings.element.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":
            setting.set(qn("w:val"), "15")  # or Word opens it in its mode for old files
    styles.element.append(parse_xml(_TABLE_STYLE))
    styles["Normal"].font.name = "Calibri"
    for name, points, before, after in (
        ("Normal", 11, 0, 6),
        ("Caption", 10, 10, 3),
        ("Note", 9, 3, 10),
        ("Reference", 10, 0, 3),
        ("Table Text", 9, 1, 1),
        ("Table Number", 9, 1, 1),
    ):
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        styles[name].font.size, spacing = Pt(points), styles[name].paragraph_format
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.1
    for name in ("Title", "Heading 1", "Caption"):
        styles[name].font.color.rgb = RGBColor(0, 0, 0)
    styles["Caption"].paragraph_format.keep_with_next = True
    styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    hanging = styles["Reference"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = Cm(0.75), Cm(-0.75)
    return document


def _widths(part: Table) -> list[int]:
    """Numbers get the room that they need. Columns of words share the rest, and wrap."""
    headings = part.headings

    def need(heading: str) -> float:
        longest = max((len(row.get(heading, "")) for row in part.rows), default=0)
        longest_word = max(map(len, heading.split()), default=0)
        return max(0.12 + 0.065 * longest, 0.1 + 0.08 * longest_word)  # headings are bold

    needs = list(map(need, headings))
    widest = WIDTH
    while sum(min(each, widest) for each in needs) > WIDTH:
        widest *= 0.97
    needs = [min(each, widest) for each in needs]
    spare = min((WIDTH - sum(needs)) / len(needs), 0.6)
    return [Inches(each + spare) for each in needs]


def _add_table(document: Any, part: Table, number: int) -> None:
    if not part.rows:
        return
    headings = part.headings
    document.add_paragraph(f"Table {number}. {part.title}", "Caption")
    table = document.add_table(0, len(headings), "Result Table")
    table.autofit = False
    for column, width in zip(table.columns, _widths(part), strict=True):
        column.width = width
    stressed = {at for at, is_stressed in enumerate(part.stressed, start=1) if is_stressed}
    for at, texts in enumerate([dict(zip(headings, headings, strict=True)), *part.rows]):
        row = table.add_row()
        for mark in ("cantSplit", "tblHeader") if at == 0 else ("cantSplit",):
            row._tr.get_or_add_trPr().append(parse_xml(f"<w:{mark} {nsdecls('w')}/>"))
        for heading, cell in zip(headings, row.cells, strict=True):
            is_words = heading == headings[0] or heading in part.words
            paragraph, text = cell.paragraphs[0], texts.get(heading, "")
            paragraph._p.style = "TableText" if is_words else "TableNumber"  # by name is slow
            paragraph.add_run(text if is_words else with_minus_sign(text))
            if at == 0 or len(part.rows) <= _LONGEST_UNBROKEN:
                paragraph.paragraph_format.keep_with_next = True
            if at in stressed:
                cell._tc.get_or_add_tcPr().append(parse_xml(f"<w:shd {nsdecls('w')} {_SHADE}/>"))
    document.add_paragraph(part.note, "Note")


def _add_figure(document: Any, part: Illustration, number: int, result: Any) -> None:
    document.add_paragraph(f"Figure {number}. {part.title}", "Caption")
    paragraph = document.add_paragraph()
    paragraph.paragraph_format.keep_with_next = True
    for name in part.charts:
        png = render_chart(charts_of(result.kind)[name], result, "png", _DPI)
        picture = paragraph.add_run().add_picture(io.BytesIO(png))
        scale = min(
            1, Inches(WIDTH / len(part.charts) - 0.05) / picture.width, Cm(22) / picture.height
        )
        picture.width, picture.height = int(scale * picture.width), int(scale * picture.height)
        picture._inline.docPr.set("descr", part.title)
    document.add_paragraph(part.caption, "Note")
