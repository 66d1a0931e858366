"""The Python client of a q3dist service."""

from q3dist.client.calls import Client
from q3dist.client.jobs import Job, JobTimeout
from q3dist.execution.errors import ServiceError

__all__ = ["Client", "Job", "JobTimeout", "ServiceError"]
