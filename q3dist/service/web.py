"""The web pages: their documents and assets, and the routes that only they call."""

import hashlib
from base64 import b64encode
from functools import cache
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse

from q3dist.service.pages import cut_off, forms, power
from q3dist.service.pages.answers import templates
from q3dist.service.state import ServiceDep
from q3dist.service.uploads import routes as uploads
from q3dist.version import __version__

_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'"
_PAGE_POLICY = (
    f"{_NOTHING}; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; frame-ancestors 'none'"
)
# Stated here, since the system's own table can call a script plain text.
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)
for part in (cut_off, power, uploads):
    router.include_router(part.router)


@cache
def _assets() -> dict[str, str]:
    folder = files("q3dist.service") / "static"
    own = (path for path in folder.iterdir() if PurePath(path.name).suffix in _MEDIA_TYPES)
    return {path.name: path.read_text("utf-8") for path in own}


def _page(page: str, **content: Any) -> Response:
    html = templates.get_template(f"{page}.html").render(page=page, version=__version__, **content)
    return HTMLResponse(html, headers={"Content-Security-Policy": _PAGE_POLICY})


@router.get("/")
def calculator_page() -> Response:
    return _page("calculator", **forms.calculator())


@router.get("/plan")
def planning_page() -> Response:
    return _page("plan", **forms.plan())


@router.get("/analyze")
def upload_page(service: ServiceDep) -> Response:
    return _page("analyze", megabytes=service.settings.max_body_bytes / 1e6, **forms.analyze())


@router.get("/report-frame")
def report_frame() -> Response:
    """An empty document that shows a report. Only here are inline styles allowed."""
    script = _assets()["frame.js"]
    digest = b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = (
        f"{_NOTHING}; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; img-src data:; "
        "frame-ancestors 'self'; sandbox allow-scripts"
    )
    html = templates.get_template("frame.html").render(script=script)
    headers = {"Content-Security-Policy": policy, "X-Frame-Options": "SAMEORIGIN"}
    return HTMLResponse(html, headers=headers)


@router.get("/static/{name}")
def asset(name: str) -> Response:
    if name not in _assets():
        raise HTTPException(404, "There is no such file.")
    return Response(_assets()[name], media_type=_MEDIA_TYPES[PurePath(name).suffix])
