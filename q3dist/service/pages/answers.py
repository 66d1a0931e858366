"""What static/jobs.js sends and gets: a question, then its answer or the job that it needs."""

import hashlib
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import BaseModel, ConfigDict, Field

from q3dist.errors import Message
from q3dist.report.numbers import decimal
from q3dist.report.references import cited

Reply = dict[str, Any]

templates = Environment(
    loader=PackageLoader("q3dist.service"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters["parts"] = lambda text: Message(text).parts
templates.filters["decimal"] = lambda *given: decimal(*given).replace("-", "\N{MINUS SIGN}")
templates.globals["cited"] = cited
templates.filters["grouped"] = "{:,}".format


class Asked(BaseModel):
    """The filled fields by name, and the job that has ended since they were last sent."""

    model_config = ConfigDict(extra="forbid")

    question: dict[str, Any]
    finished: str | None = Field(None, pattern="^[0-9A-Za-z]{1,100}$")


def needs(job: dict[str, Any], subject: object) -> Reply:
    """Ask the page to start a job, unless it already follows one for the same `subject`."""
    return {"needs": {"job": job, "subject": hashlib.sha256(repr(subject).encode()).hexdigest()}}
