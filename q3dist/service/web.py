"""The web page: its documents and assets, and the curve that its calculator draws."""

import hashlib
from base64 import b64encode
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import PurePath
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from q3dist import limits
from q3dist.errors import InputError
from q3dist.lookup.answer import CriticalValue
from q3dist.lookup.request import Request
from q3dist.service.schemas import LookupQuery
from q3dist.service.state import Service, ServiceDep
from q3dist.service.uploads import routes as uploads
from q3dist.service.work import to_request
from q3dist.version import __version__

CURVE_SIZES = (
    50,
    60,
    75,
    100,
    125,
    150,
    200,
    250,
    300,
    400,
    500,
    700,
    1000,
    1500,
    2000,
    3000,
    5000,
)

_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'"
_PAGE_POLICY = (
    f"{_NOTHING}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; frame-ancestors 'none'"
)
# Stated here, since the system's own table can call a script plain text.
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

_templates = Environment(
    loader=PackageLoader("q3dist.service"), autoescape=True, undefined=StrictUndefined
)

router = APIRouter(include_in_schema=False)
router.include_router(uploads.router)


@cache
def _assets() -> dict[str, str]:
    folder = files("q3dist.service") / "static"
    own = (path for path in folder.iterdir() if PurePath(path.name).suffix in _MEDIA_TYPES)
    return {path.name: path.read_text("utf-8") for path in own}


def _page(page: str, service: Service) -> Response:
    megabytes = service.settings.max_body_bytes / 1e6
    html = _templates.get_template(f"{page}.html").render(
        page=page, limits=limits, megabytes=megabytes, version=__version__
    )
    return HTMLResponse(html, headers={"Content-Security-Policy": _PAGE_POLICY})


@router.get("/")
def calculator_page(service: ServiceDep) -> Response:
    return _page("calculator", service)


@router.get("/analyze")
def upload_page(service: ServiceDep) -> Response:
    return _page("analyze", service)


@router.get("/report-frame")
def report_frame() -> Response:
    """An empty document that shows a report. Only here are inline styles allowed."""
    script = _assets()["frame.js"]
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"{_NOTHING}; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; "
        "frame-ancestors 'self'; sandbox allow-scripts"
    )
    html = _templates.get_template("frame.html").render(script=script)
    headers = {"Content-Security-Policy": policy, "X-Frame-Options": "SAMEORIGIN"}
    return HTMLResponse(html, headers=headers)


@router.get("/static/{name}")
def asset(name: str) -> Response:
    if name not in _assets():
        raise HTTPException(404, "There is no such file.")
    return Response(_assets()[name], media_type=_MEDIA_TYPES[PurePath(name).suffix])


@router.get("/v1/curve")
def curve(query: Annotated[LookupQuery, Query()], service: ServiceDep) -> dict[str, Any]:
    """The answer if it is ready, and the grid's values at other sizes. This never starts a job."""
    request = to_request(query)
    found = service.lookups.answer_now(request, grid=query.grid)
    return {
        "answer": found.to_dict() if isinstance(found, CriticalValue) else None,
        "points": [_point(service, request, n) for n in CURVE_SIZES],
    }


def _point(service: Service, request: Request, n: int) -> dict[str, Any]:
    try:
        found = service.lookups.from_grid(replace(request, n=n, observed=None))
    except InputError:  # the design is not valid at this size
        found = None
    if found is None:
        return {"n": n, "value": None}
    return {"n": n, "value": found.value, "error": found.error, "range": found.range}
