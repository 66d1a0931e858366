"""A lookup has no figures."""

from typing import Any

from q3dist.report.content import Chart

CHARTS: dict[str, Chart[Any]] = {}
