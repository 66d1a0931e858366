"""The errors for a database, store, cluster or service that cannot be used."""

from q3dist.errors import InputError


class Unavailable(InputError):
    """Bad input to whoever chose the database, store or cluster. To a service it is an outage."""


class ServiceError(RuntimeError):
    """The service could not be reached, or could not do the work. The message says why."""
