"""The shapes of requests and answers, for parsing and for OpenAPI.

These check types and lengths. What the values may be is for the package's own classes to say.
"""

from collections.abc import Callable, Collection
from dataclasses import MISSING, fields
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    TypeAdapter,
    ValidationError,
    create_model,
    field_validator,
)

from q3dist import limits
from q3dist.db.job_records import Status
from q3dist.errors import Place, Setting
from q3dist.grid.methods import MAX_METHODS
from q3dist.grid.spec import AXES
from q3dist.lookup.options import LookupOptions
from q3dist.method import Q3Method, Sampling
from q3dist.null.design import Design, DesignOptions
from q3dist.options import Bundle, described
from q3dist.service.problems import invalid
from q3dist.version import METHOD_VERSION

MAX_AXIS_LENGTH = 100
_REQUIRED = {each.name for each in fields(Design) if each.default is MISSING}

Axis = Annotated[list[float], Field(max_length=MAX_AXIS_LENGTH)] | float
Numbers = Annotated[list[float], Field(fail_fast=True)]


class _Closed(BaseModel):
    """A misspelt keyword must not silently give the answer for its default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    def stated(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


Model = TypeVar("Model", bound=_Closed)


def _keywords_of(
    *bundles: type[Bundle], lists: Collection[str] = ()
) -> Callable[[type[Model]], type[Model]]:
    """Add the bundles' options to a model, but none that names a file. None means not stated."""

    def add(model: type[Model]) -> type[Model]:
        added: dict[str, Any] = {}
        for each in (each for bundle in bundles for each in bundle.options()):
            if each.typed_as in (int, float, str, bool) and each.name not in model.model_fields:
                kind: Any = Axis if each.name in lists else each.typed_as
                kind, default = (kind, ...) if each.name in _REQUIRED else (kind | None, None)
                added[each.name] = kind, Field(default, description=described(each))
        return create_model(model.__name__, __base__=model, __doc__=model.__doc__, **added)

    return add


@_keywords_of(LookupOptions)
class LookupQuery(_Closed):
    """The keywords of `q3dist.critical_value`."""

    grid: bool = Field(True, description="false simulates this very design.")


class LookupJob(LookupQuery):
    """A critical value."""

    kind: Literal["critical_value"] = "critical_value"


class _Versioned(_Closed):
    method_version: int = Field(
        METHOD_VERSION, description="A service with another version of the method refuses the job."
    )

    @field_validator("method_version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        if version != METHOD_VERSION:
            raise ValueError(
                f"this service has version {METHOD_VERSION}, so its numbers would differ from "
                "yours. Install the same release of q3dist"
            )
        return version


@_keywords_of(DesignOptions, Q3Method, Sampling)
class DesignJob(_Versioned):
    """Every replicate of a design's null distribution."""

    kind: Literal["design"]


@_keywords_of(Q3Method, Sampling)
class ParametersJob(_Versioned):
    """Every replicate of the null distribution at given thresholds and person locations."""

    kind: Literal["parameters"]
    thresholds: list[Numbers] = Field(max_length=limits.MAX_ITEMS, fail_fast=True)
    persons: Numbers
    scores: Numbers | None = Field(None, description="Each person's, to draw responses given it.")
    counts: Numbers | None = Field(None, description="With the scores: each person's answers.")
    fitted_model: str | None = Field(None, description="It replaces a program's default model.")


class BootstrapJob(_Versioned):
    """The bootstrap of a fitted data set, as `q3dist.Client.analyze` asks for it."""

    kind: Literal["bootstrap"]
    request: dict[str, Any]


class PowerJob(_Versioned):
    """A planned study's power, or the sample size or dependence that gives a target."""

    kind: Literal["power"] = "power"
    request: dict[str, Any] = Field(
        description="The keywords of `q3dist.power`, in the objects plan, method and sampling."
    )


@_keywords_of(DesignOptions, Q3Method, Sampling, lists=AXES)
class Spec(_Closed):
    """The keys of a grid's TOML file."""

    methods: Annotated[list[str | dict[str, Any]], Field(max_length=MAX_METHODS)] | None = None
    program: str | Annotated[list[str], Field(max_length=MAX_METHODS)] | None = None
    taper: dict[str, float] | None = None


class GridJob(_Closed):
    """A grid that later lookups use. The service chooses where it is stored."""

    kind: Literal["grid"]
    spec: Spec


def _kind(given: Any) -> Any:
    return given.get("kind", "critical_value") if isinstance(given, dict) else None


JobRequest = Annotated[
    Annotated[LookupJob, Tag("critical_value")]
    | Annotated[DesignJob, Tag("design")]
    | Annotated[ParametersJob, Tag("parameters")]
    | Annotated[BootstrapJob, Tag("bootstrap")]
    | Annotated[PowerJob, Tag("power")]
    | Annotated[GridJob, Tag("grid")],
    Discriminator(
        _kind,
        custom_error_type="kind",
        custom_error_message=(
            "A job is a JSON object whose kind is critical_value, design, parameters, bootstrap, "
            "power or grid"
        ),
    ),
]
JOB_REQUEST: TypeAdapter[JobRequest] = TypeAdapter(JobRequest)


def read_job_request(text: str | bytes) -> JobRequest:
    try:
        return JOB_REQUEST.validate_json(text)
    except ValidationError as error:  # a fault's place begins with the job's kind
        raise invalid([{**x, "loc": x["loc"][1:]} for x in error.errors()]) from None


class JobProgress(BaseModel):
    """Tasks finished in the current step."""

    label: str
    done: int
    total: int


class Problem(BaseModel):
    detail: str
    parts: list[str | Setting] = Field([], description="Of bad input: `detail`, in pieces.")
    settings: list[Setting] = Field([], description="The fields that it mentions.")
    place: Place | None = None


class JobState(BaseModel):
    id: str = Field(description="Secret: whoever has it can read and cancel the job.")
    kind: str
    status: Status
    progress: JobProgress | None
    attempts: int
    error: str | None = Field(description="Why the job or its last attempt failed, or it waits.")
    bad_input: bool = Field(description="It failed because of what was asked: do not ask again.")
    problem: Problem | None = Field(description="What was wrong with the input.")
    created_at: datetime
    expires_at: datetime | None = Field(description="When a job that has ended is deleted.")
    result: dict[str, Any] | None = None
