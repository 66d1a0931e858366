"""Puts the service together as an ASGI application."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.utils import get_openapi
from fastapi.responses import JSONResponse
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from q3dist.db.jobs import QueueFull
from q3dist.errors import InputError
from q3dist.service import routes, web
from q3dist.service.guards import PROBES, Guards
from q3dist.service.problems import describe_failure, invalid, is_requesters_fault, to_problem
from q3dist.service.schemas import JOB_REQUEST, LookupQuery
from q3dist.service.settings import Settings, read_settings
from q3dist.service.state import Service
from q3dist.version import __version__

_EXPECTED = (
    OSError,
    InputError,
    ValidationError,
    RequestValidationError,
    QueueFull,
    ClientDisconnect,
)
PUBLIC = ("/", "/plan", "/analyze", "/report-frame", "/static/{name}", "/openapi.json")

log = logging.getLogger(__name__)


def create_app(settings: Settings | None = None) -> FastAPI:
    """The application, by default with the environment's settings."""
    service = Service(settings or read_settings())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with service.running():
            yield

    # FastAPI's pages of documentation would load scripts from another site.
    app = FastAPI(lifespan=lifespan, docs_url=None, redoc_url=None, redirect_slashes=False)
    app.state.service = service
    app.include_router(routes.router)
    app.include_router(web.router)
    app.add_middleware(Guards, settings=service.settings, public=PUBLIC)
    for expected in _EXPECTED:
        app.add_exception_handler(expected, _explain)
    app.openapi = cache(partial(_describe_api, app))  # type: ignore[method-assign]
    return app


async def _explain(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, ValidationError | RequestValidationError):
        error = invalid(error.errors())
    if is_requesters_fault(error):
        return JSONResponse(to_problem(error), 422)
    if isinstance(error, ClientDisconnect):
        return JSONResponse({"detail": "The request was cut off."}, 400)
    if isinstance(error, QueueFull):
        detail = "Too many jobs are waiting. Try again shortly."
        return JSONResponse({"detail": detail}, 429, {"Retry-After": "5"})
    log.warning("A request could not be served. %s", describe_failure(error))
    detail = "The service cannot reach its database or its store. Try again shortly."
    return JSONResponse({"detail": detail}, 503, {"Retry-After": "2"})


def _describe_api(app: FastAPI) -> dict[str, Any]:
    """FastAPI's schema, with what the routes and the guards parse for themselves."""
    api = get_openapi(title="q3dist", version=__version__, routes=app.routes)
    query = LookupQuery.model_json_schema()
    api["paths"]["/v1/critical-value"]["get"]["parameters"] = [
        {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
        for name, schema in query["properties"].items()
    ]
    body = JOB_REQUEST.json_schema(ref_template="#/components/schemas/{model}")
    api["components"]["schemas"] |= body.pop("$defs")
    api["paths"]["/v1/jobs"]["post"]["requestBody"] = {
        "required": True,
        "content": {routes.JSON: {"schema": body}},
    }
    api["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, operations in api["paths"].items():
        for operation in operations.values():
            if app.state.service.settings.token and path not in PROBES:
                operation["security"] = [{"token": []}]
    return api
