"""The shapes of requests and answers, for parsing and for OpenAPI.

These check types and lengths. What the values may be is for the package's own classes to say.
"""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag, TypeAdapter, field_validator

from q3dist import limits
from q3dist.db.jobs import Status
from q3dist.method import Q3Method, Sampling
from q3dist.null.design import Design
from q3dist.version import METHOD_VERSION

MAX_AXIS_LENGTH = 100

Axis = Annotated[list[float], Field(max_length=MAX_AXIS_LENGTH)] | float
Numbers = Annotated[list[float], Field(fail_fast=True)]


class _Closed(BaseModel):
    """A misspelt keyword must not silently give the answer for its default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)


class _Study(_Closed):
    items: int = Field(description="Number of items.")
    n: int = Field(description="Number of persons.")
    categories: int = Field(description="Categories of each item: 2 if right/wrong.")
    targeting: float = Field(description="Mean person minus mean item location, in logits.")


class LookupQuery(_Study):
    """The keywords of `q3dist.critical_value`."""

    person_sd: float | None = Field(None, description="If left out: 1, with a range.")
    item_spread: float | None = Field(None, description="If left out: 2, with a range.")
    threshold_gap: float | None = Field(None, description="If left out: 1.")
    statistic: str = Field("q3_star", description="q3_star or q3_max.")
    alpha: float = Field(0.05, description="From 0.001 to 0.5.")
    residuals: str | None = Field(None, description="raw (if left out) or standardized.")
    extremes: str | None = Field(None, description="keep (if left out) or drop.")
    min_pair_n: int = Q3Method.min_pair_n
    estimator: str | None = Field(None, description="Behind `observed`: wle or ml.")
    observed: float | None = Field(None, description="A value to judge.")
    tolerance: float | None = Field(None, description="Largest error, as a share of Q3,*.")
    replicates: int | None = Field(None, description="Of a simulation, if one is needed.")
    seed: int = 0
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


class SimulationJob(_Versioned):
    residuals: str = Q3Method.residuals
    extremes: str = Q3Method.extremes
    min_pair_n: int = Q3Method.min_pair_n
    replicates: int = Sampling.replicates
    seed: int = 0


class DesignJob(SimulationJob, _Study):
    """Every replicate of a design's null distribution."""

    kind: Literal["design"]
    person_sd: float = Design.person_sd
    item_spread: float = Design.item_spread
    threshold_gap: float = Design.threshold_gap


class ParametersJob(SimulationJob):
    """Every replicate of the null distribution at given thresholds and person locations."""

    kind: Literal["parameters"]
    thresholds: list[Numbers] = Field(max_length=limits.MAX_ITEMS, fail_fast=True)
    persons: Numbers


class BootstrapJob(_Versioned):
    """The bootstrap of a fitted data set, as `q3dist.Client.analyze` asks for it."""

    kind: Literal["bootstrap"]
    request: dict[str, Any]


class Spec(_Closed):
    """The keys of a grid's TOML file."""

    items: Axis
    n: Axis
    categories: Axis
    targeting: Axis
    person_sd: Axis | None = None
    item_spread: Axis | None = None
    threshold_gap: float | None = None
    extremes: str | None = None
    min_pair_n: int | None = None
    replicates: int | None = None
    seed: int | None = None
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
    | Annotated[GridJob, Tag("grid")],
    Discriminator(
        _kind,
        custom_error_type="kind",
        custom_error_message=(
            "A job is a JSON object whose kind is critical_value, design, parameters, bootstrap "
            "or grid"
        ),
    ),
]
JOB_REQUEST: TypeAdapter[JobRequest] = TypeAdapter(JobRequest)


class JobProgress(BaseModel):
    """Tasks finished in the current step."""

    label: str
    done: int
    total: int


class JobState(BaseModel):
    id: str = Field(description="Secret: whoever has it can read and cancel the job.")
    kind: str
    status: Status
    progress: JobProgress | None
    attempts: int
    error: str | None = Field(description="Why the job, or its latest attempt, failed.")
    bad_input: bool = Field(description="It failed because of what was asked: do not ask again.")
    created_at: datetime
    expires_at: datetime | None = Field(description="When a job that has ended is deleted.")
    result: dict[str, Any] | None = None


class Problem(BaseModel):
    detail: str
