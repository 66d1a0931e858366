import io

import docx
import pytest

from q3dist.errors import Setting
from q3dist.report.content import Illustration, Table, report_of
from q3dist.report.files import report_file


@pytest.mark.filterwarnings("ignore:Glyph")
def test_word_holds_the_content_as_text_that_can_be_edited(result):
    document = docx.Document(io.BytesIO(report_file(result, ".docx")))
    report = report_of(result, Setting.in_python)
    parts = [part for section in report.sections for part in section.parts]
    prose = [report.headline, " ".join(report.methods), *(x for x in parts if isinstance(x, str))]
    assert set(prose) <= {paragraph.text for paragraph in document.paragraphs}
    assert "To cite the software" in document.paragraphs[-1].text
    cells = [
        [[cell.text.replace("\N{MINUS SIGN}", "-") for cell in row.cells] for row in table.rows]
        for table in document.tables
    ]
    assert cells == [
        [table.headings, *([row.get(x, "") for x in table.headings] for row in table.rows)]
        for table in parts
        if isinstance(table, Table) and table.rows
    ]
    charts = sum(len(part.charts) for part in parts if isinstance(part, Illustration))
    page = document.sections[0]
    room = page.page_width - page.left_margin - page.right_margin
    assert [shape.width <= room + 1000 for shape in document.inline_shapes] == [True] * charts
