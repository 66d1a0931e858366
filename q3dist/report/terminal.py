"""Content as text for a terminal."""

from collections.abc import Iterable, Sequence

import rich.table
from rich import box
from rich.console import Group, RenderableType
from rich.text import Text

from q3dist.report.content import Report, Table


def text_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], left: Sequence[str] = ()
) -> rich.table.Table:
    """The first column and those in `left` are set left. No cell is read as markup."""
    table = rich.table.Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )
    for at, heading in enumerate(headings):
        is_left = at == 0 or heading in left
        table.add_column(Text(heading), justify="left" if is_left else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def render_text(report: Report) -> RenderableType:
    """The verdict, the summary and the footnotes of a report that is `worded`."""
    lines: list[RenderableType] = [Text(report.headline, style="bold")]
    lines += [Text(str(line)) for line in report.explanations]
    for part in report.summary:
        if isinstance(part, str):
            lines.append(Text(part))
        elif isinstance(part, Table) and part.rows:
            headings = [heading for heading in part.headings if heading not in part.details]
            rows = ([row.get(heading, "") for heading in headings] for row in part.rows)
            lines += [Text(), text_table(headings, rows, list(part.words))]
    return Group(*lines, Text(), *(Text(str(line), style="dim") for line in report.footnotes))
