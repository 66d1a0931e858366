"""Content as HTML: no script, no link, and nothing to fetch."""

import base64
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from q3dist.errors import Setting, Wording
from q3dist.report.content import Table, charts_of, report_of
from q3dist.report.numbers import with_minus_sign
from q3dist.report.references import HOW_TO_CITE, cited
from q3dist.report.rendering import render_chart
from q3dist.version import __version__

CONTENT_SECURITY_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def render_report(result: Any, wording: Wording = Setting.on_command_line) -> str:
    """One printable page for a result, with options named as `wording` names them.

    It shows fully under `CONTENT_SECURITY_POLICY`, and holds no person's identity or responses.
    Several threads may call this at once.
    """
    return _render("report.html", result, wording)


def render_glance(result: Any) -> str:
    """The verdict with the main tables and figure, as a fragment for a notebook."""
    return _render("glance.html", result, Setting.in_python)


def _render(template: str, result: Any, wording: Wording) -> str:
    def image(name: str) -> str:
        svg = render_chart(charts_of(result.kind)[name], result, "svg")
        return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"

    report = report_of(result, wording)
    references = cited([*report.methods, *report.results], report.works)
    return (
        _templates().get_template(template).render(page=report, references=references, image=image)
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("q3dist.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        policy=CONTENT_SECURITY_POLICY, version=__version__, how_to_cite=HOW_TO_CITE
    )
    templates.tests["table"] = lambda part: isinstance(part, Table)
    templates.filters["minus"] = with_minus_sign
    return templates
