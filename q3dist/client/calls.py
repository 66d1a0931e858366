"""`Client`: the package's calls, computed by a service."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from q3dist.client import requests
from q3dist.client.connection import Connection
from q3dist.client.jobs import Job, JobTimeout, deadline_after
from q3dist.errors import one_of, real_number, whole_number
from q3dist.lookup.answer import CriticalValue
from q3dist.lookup.answering import with_own_tables
from q3dist.lookup.request import Request

if TYPE_CHECKING:
    import xarray

    from q3dist.diagnostics.result import Analysis
    from q3dist.execution.mapper import Progress
    from q3dist.formats.small_table import TableSource
    from q3dist.grid.spec import SpecSource
    from q3dist.grid.status import GridStatus
    from q3dist.lookup.matrix import MatrixJudgement
    from q3dist.null.bootstrap import BootstrapRequest
    from q3dist.null.distribution import NullDistribution
    from q3dist.null.pairs import Bootstrap
    from q3dist.planning.result import PowerResult
    from q3dist.remedies.result import RemedyComparison
    from q3dist.responses.reader import Data
    from q3dist.responses.testlets import PairSpec, TestletSpec
    from q3dist.testlet.result import TestletAnalysis


class Client:
    """The calls of `q3dist`, with the same keywords and results, computed by a service.

    Parameters
    ----------
    url
        The address that `q3dist serve` prints.
    token
        The service's token; by default `$Q3DIST_TOKEN`.
    timeout
        Seconds to wait for each job. By default there is no limit.
    retries
        How often a request is repeated while the service is busy or out of reach. The pauses
        double up to 10 seconds, and are never shorter than the service's Retry-After.

    Raises
    ------
    InputError
        From any call, for input that the package or the service refuses.
    q3dist.client.ServiceError
        From any call, if the service cannot be reached or a job fails. `JobTimeout` is one kind.
    """

    def __init__(
        self, url: str, token: str | None = None, *, timeout: float | None = None, retries: int = 10
    ) -> None:
        token = (token or os.environ.get("Q3DIST_TOKEN", "")).strip()
        self._timeout = None if timeout is None else real_number("timeout", timeout, 0, 1e9)
        self._connection = Connection(url, token, whole_number("retries", retries, 0, 10_000))

    def __repr__(self) -> str:
        return f"Client({self._connection.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections. Submitted jobs go on."""
        self._connection.close()

    def critical_value(self, **keywords: Any) -> CriticalValue:
        """As `q3dist.critical_value`, from the service's grids and stored results."""
        ask = self._asker(keywords)
        return ask(Request(**keywords))

    def critical_values(self, **keywords: Any) -> xarray.Dataset:
        """As `q3dist.critical_values`."""
        from q3dist.lookup.table import expand, to_dataset

        ask = self._asker(keywords)
        lists, rows = expand(keywords)
        return to_dataset(lists, [ask(request) for request in rows])

    def judge_matrix(
        self, matrix: TableSource, *, sheet: str | int | None = None, **keywords: Any
    ) -> MatrixJudgement:
        """As `q3dist.judge_matrix`. Of the matrix, only its size, Q3,max and Q3,* are sent."""
        from q3dist.formats.matrix.reader import read_matrix
        from q3dist.lookup.matrix import judge_pairs, matrix_request

        ask = self._asker(keywords)
        read = read_matrix(matrix, sheet)
        return judge_pairs(read, matrix_request(read, **keywords), ask)

    def simulate(self, *, progress: Progress | None = None, **keywords: Any) -> NullDistribution:
        """As `q3dist.simulate`."""
        null: NullDistribution = self._collect(self.submit("simulate", **keywords), progress)
        return null

    def power(
        self, *, as_table: bool = True, progress: Progress | None = None, **keywords: Any
    ) -> PowerResult | xarray.Dataset:
        """As `q3dist.power`."""
        result: PowerResult = self._collect(self.submit("power", **keywords), progress)
        return result.to_dataset() if result.lists and as_table else result

    def build_grid(self, spec: SpecSource, *, progress: Progress | None = None) -> GridStatus:
        """As `q3dist.build_grid`, but the service stores the grid and uses it for later lookups."""
        status: GridStatus = self._collect(self.submit("build_grid", spec=spec), progress)
        return status

    def analyze(self, data: Data, **keywords: Any) -> Analysis:
        """As `q3dist.analyze`, with the same numbers. No response and no name is sent.

        The model is fitted here. The service gets the item parameters and totals, the observed
        Q3, and the counts of (answered items, score), which are deleted when the call ends.
        Confirming flagged pairs needs the responses, so that step also runs here.
        """
        from q3dist.api.analysis import analyze

        return analyze(data, **keywords, run_bootstrap=self._bootstrapper(keywords))

    def fit_testlets(self, data: Data, testlets: TestletSpec, **keywords: Any) -> TestletAnalysis:
        """As `q3dist.fit_testlets`. The service runs the bootstrap of Q3; the models fit here."""
        from q3dist.api.testlets import fit_testlets

        return fit_testlets(data, testlets, **keywords, run_bootstrap=self._bootstrapper(keywords))

    def compare_remedies(
        self, data: Data, pairs: PairSpec | None = None, **keywords: Any
    ) -> RemedyComparison:
        """As `q3dist.compare_remedies`, and wholly on this machine.

        Scores with and without an item, taken together, would give responses to that item away.
        """
        from q3dist.api.remedies import compare_remedies

        return compare_remedies(data, pairs, **keywords)

    def submit(self, call: str, **keywords: Any) -> Job:
        """Start "critical_value", "simulate", "power" or "build_grid", and do not wait."""
        to_body = requests.JOBS[one_of("call", call, list(requests.JOBS))]
        requests.drop_execution_options(keywords)
        return self._post(to_body(**keywords))

    def job(self, job_id: str) -> Job:
        """The handle of a job that was submitted earlier."""
        return Job(self._connection, job_id)

    def answering(self, **options: Any) -> Callable[[Request], CriticalValue]:
        """A function that answers checked requests, like that of `api.lookup.answering`."""
        return self._asker(options)

    def _asker(self, keywords: dict[str, Any]) -> Callable[[Request], CriticalValue]:
        """Take from `keywords` those that are no part of the question."""
        requests.drop_execution_options(keywords)
        grid, progress = keywords.pop("grid", None), keywords.pop("progress", None)
        return with_own_tables(
            partial(self._answer, requests.uses_grid(grid), progress),
            lambda *study: self._collect(self._post(requests.null_job(*study)), progress),
        )

    def _answer(self, grid: bool, progress: Progress | None, request: Request) -> CriticalValue:
        query = requests.lookup_query(request, grid)
        body = self._send("GET", "/v1/critical-value", params=query)
        if "status" not in body:
            return CriticalValue.from_dict(body)
        found: CriticalValue = self._collect(self.job(body["id"]), progress)
        return found

    def _bootstrapper(self, keywords: dict[str, Any]) -> Callable[[BootstrapRequest], Bootstrap]:
        return lambda request: self._collect(
            self._post(requests.bootstrap_job(request)), keywords.get("progress"), is_private=True
        )

    def _collect(self, job: Job, progress: Progress | None, *, is_private: bool = False) -> Any:
        """Wait for a job, then delete it. After a time-out it goes on, unless it is private."""
        with ExitStack() as ending:
            ending.callback(job.discard)
            try:
                return job.result(timeout=self._timeout, progress=progress)
            except JobTimeout:
                if not is_private:
                    ending.pop_all()
                raise

    def _post(self, body: requests.Body) -> Job:
        return self.job(self._send("POST", "/v1/jobs", json=body)["id"])

    def _send(self, method: str, path: str, **content: Any) -> dict[str, Any]:
        return self._connection.send(
            method, path, deadline=deadline_after(self._timeout), **content
        )
