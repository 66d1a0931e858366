"""The kinds of job: how each is checked, priced and run."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Final

import numpy as np
from pydantic_core import from_json, to_json

from q3dist.db.job_records import Order
from q3dist.db.keys import ResultKey
from q3dist.errors import InputError
from q3dist.grid.spec import GridSpec
from q3dist.grid.status import cell_seconds, survey
from q3dist.lookup.request import Request
from q3dist.method import Q3Method, Sampling
from q3dist.null.blocks import BlockMapper
from q3dist.null.cost import shape_seconds
from q3dist.null.design import STATISTICS, Design, DesignOptions
from q3dist.null.own_tables import Parameters
from q3dist.null.simulation import check_testable
from q3dist.service import schemas
from q3dist.service.cluster import size_class
from q3dist.service.lookups import Lookups, key_seconds
from q3dist.service.settings import Settings
from q3dist.version import METHOD_VERSION

MAX_GRID_SLABS: Final = 2_000
MAX_CELL_SECONDS: Final = 20  # a cell is one task, which a job that is moved or retried loses

Record = dict[str, Any]


@dataclass(frozen=True)
class Work:
    """A checked request.

    Attributes
    ----------
    subject
        Names what it puts in the store, if it stores anything.
    result_id
        The stored result whose replicates belong to the record, which leaves them out.
    """

    seconds: float
    replicates: int
    run: Callable[[BlockMapper], Record]
    subject: str | None = None
    result_id: str | None = None


def plan(asked: schemas.JobRequest, lookups: Lookups, settings: Settings) -> Work:
    """Check a request against the package's rules and the service's limits."""
    match asked:
        case schemas.LookupJob():
            work = _plan_lookup(asked, lookups)
        case schemas.DesignJob():
            work = _plan_design(asked, lookups)
        case schemas.ParametersJob():
            work = _plan_parameters(asked)
        case schemas.BootstrapJob():
            work = _plan_bootstrap(asked)
        case schemas.PowerJob():
            work = _plan_power(asked)
        case schemas.GridJob():
            work = _plan_grid(asked, lookups)
    settings.check_cost(work.seconds)
    settings.check_replicates(work.replicates)
    return work


def to_order(asked: schemas.JobRequest, work: Work) -> Order:
    request = asked.model_dump_json()
    key = _digest(request)
    return Order(asked.kind, key, work.subject or key, size_class(work.seconds), request)


def to_request(query: schemas.LookupQuery) -> Request:
    return Request(**{k: v for k, v in query.stated().items() if k not in ("grid", "kind")})


def _digest(text: str) -> str:
    return hashlib.sha256(f"{METHOD_VERSION} {text}".encode()).hexdigest()


def _plan_lookup(asked: schemas.LookupJob, lookups: Lookups) -> Work:
    request = to_request(asked)
    subject = ResultKey(request.design, request.method, request.first_replicates, request.seed)
    needed = lookups.answer_now(request, grid=asked.grid)
    if not isinstance(needed, ResultKey):
        return Work(0, 0, lambda _: needed.to_dict(), subject.id)

    def run(map_blocks: BlockMapper) -> Record:
        return lookups.answer(request, map_blocks, grid=asked.grid).to_dict()

    return Work(key_seconds(needed), needed.replicates, run, subject.id)


def _plan_design(asked: schemas.DesignJob, lookups: Lookups) -> Work:
    stated = asked.stated()
    design, method = Design(**DesignOptions.take(stated).stated()), Q3Method.take(stated)
    check_testable(design.n, method, stated=True)
    key = ResultKey(design, method, **vars(Sampling.take(stated)))

    def run(map_blocks: BlockMapper) -> Record:
        null = lookups.results.load(key) or lookups.stored.simulate(key, map_blocks)
        empty: dict[str, Any] = dict.fromkeys(STATISTICS, np.zeros(0))
        as_asked = replace(null, design=design, method=method, **empty)  # the key's may differ
        return as_asked.to_record()

    seconds = 0 if lookups.results.find(key.id) else key_seconds(key)
    return Work(seconds, key.replicates, run, key.id, key.id)


def with_replicates(record: str, result_id: str, lookups: Lookups) -> str | None:
    """A design job's whole result as JSON, if the store still has its replicates."""
    stored = lookups.results.find(result_id)
    if stored is None or (null := lookups.results.load(stored.key)) is None:
        return None
    replicates = {name: null.values(name).tolist() for name in STATISTICS}
    return to_json(from_json(record) | replicates, inf_nan_mode="null").decode()


def _plan_parameters(asked: schemas.ParametersJob) -> Work:
    stated = asked.stated()
    tables, method, sampling = (
        Parameters.from_dict(stated),
        Q3Method.take(stated),
        Sampling.take(stated),
    )
    check_testable(len(asked.persons), method)
    each = shape_seconds(len(asked.persons), len(asked.thresholds), sum(map(len, asked.thresholds)))
    return Work(
        each * sampling.replicates,
        sampling.replicates,
        lambda map_blocks: tables.simulate(method, sampling, map_blocks).to_record(),
    )


def _plan_bootstrap(asked: schemas.BootstrapJob) -> Work:
    from q3dist.null.bootstrap import BootstrapRequest  # loads numba

    request = BootstrapRequest.from_record(asked.request)
    return Work(
        request.seconds(), request.replicates, lambda blocks: request.run(blocks).to_record()
    )


def _plan_power(asked: schemas.PowerJob) -> Work:
    from q3dist.planning.request import PowerRequest  # loads numba

    request = PowerRequest.from_record(asked.request)
    replicates = request.sampling.replicates
    return Work(request.seconds(), replicates, lambda blocks: request.run(blocks).to_dict())


def _plan_grid(asked: schemas.GridJob, lookups: Lookups) -> Work:
    spec = GridSpec.from_dict(asked.spec.stated())
    if (slabs := math.prod(spec.shape[:3])) > MAX_GRID_SLABS:
        raise InputError(
            f"The spec has {slabs:,} combinations of items, n and categories; a job's limit is "
            f"{MAX_GRID_SLABS:,}."
        )
    if (longest := max(cell_seconds(spec, slab) for slab in spec.slabs())) > MAX_CELL_SECONDS:
        raise InputError(
            f"The spec's largest cell would take about {longest:,.0f} core-seconds; a job's "
            f"limit is {MAX_CELL_SECONDS}. Use fewer replicates, or build the grid yourself."
        )
    return Work(
        survey(spec, None).core_hours * 3_600,
        spec.replicates,
        lambda map_blocks: lookups.extend(spec, map_blocks).to_dict(),
        _digest(repr(spec)),
    )
