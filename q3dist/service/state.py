"""The parts of a running service, and how routes reach them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Request

from q3dist.db.job_records import UNFINISHED, Job
from q3dist.db.jobs import JobStore
from q3dist.service import precompile
from q3dist.service.cluster import Cluster
from q3dist.service.lookups import Lookups
from q3dist.service.runner import Runner
from q3dist.service.schemas import JobRequest
from q3dist.service.settings import Settings
from q3dist.service.work import plan, to_order, with_replicates


class Service:
    """Opens the database, the store and the grids at once, so that a bad setting stops it early."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.lookups = Lookups(settings)
        self.jobs = JobStore(
            self.lookups.results.database,
            max_queue=settings.max_queue,
            max_attempts=settings.max_attempts,
            lease_seconds=settings.lease_seconds,
            keep_seconds=settings.keep_seconds,
            max_bytes=settings.max_job_bytes,
        )
        self.cluster = Cluster(settings)
        self._runner = Runner(settings, self.jobs, self.lookups, self.cluster)

    @contextmanager
    def running(self) -> Iterator[None]:
        with ExitStack() as stack:
            stack.callback(self.lookups.close)
            for part in self.cluster, self._runner:
                part.start()
                stack.callback(part.stop)
            if self.settings.precompile:
                stack.enter_context(precompile.in_background())
            yield

    def submit(self, asked: JobRequest) -> Job:
        """Check a request and record its job. This waits on the database, never on Dask."""
        job = self.jobs.submit(to_order(asked, plan(asked, self.lookups, self.settings)))
        self._runner.wake()
        return job

    def find(self, job_id: str) -> Job | None:
        """A job with its whole result, or with the reason why it waits."""
        job = self.jobs.find(job_id)
        if job and job.status in UNFINISHED and self.cluster.trouble:
            return replace(job, error=self.cluster.trouble)
        if job and job.result and job.result_id:
            if whole := with_replicates(job.result, job.result_id, self.lookups):
                return replace(job, result=whole)
            gone = "The result is no longer in the store. Submit the job again."
            return replace(job, status="failed", error=gone, result=None)
        return job


async def get_service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


ServiceDep = Annotated[Service, Depends(get_service)]
