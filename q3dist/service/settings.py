"""The service's settings. Each is also an environment variable, such as Q3DIST_PORT."""

from typing import Annotated, Any, Self

from pydantic import (
    BeforeValidator,
    Field,
    FilePath,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from q3dist import limits
from q3dist.errors import InputError, Setting
from q3dist.execution.mapper import MAX_WORKERS
from q3dist.service.addresses import is_loopback
from q3dist.service.problems import invalid


def _split(given: object) -> object:
    return [part.strip() for part in given.split(",")] if isinstance(given, str) else given


CommaList = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    """The service's address, resources and limits. See docs/operators/deployment.md."""

    model_config = SettingsConfigDict(
        env_prefix="Q3DIST_",
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
        allow_inf_nan=False,
    )

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65_535)
    root_path: str = Field("", pattern=r"^(/[A-Za-z0-9_~-][A-Za-z0-9_.~-]*)*/?$")
    browser: bool = True
    token: SecretStr | None = None
    allowed_hosts: CommaList = ()
    https_cert: FilePath | None = None
    https_key: FilePath | None = None

    database: str | None = Field(None, repr=False)  # it may hold a password
    store: str | None = None
    grid: CommaList = ()

    scheduler: str | None = None
    tls_ca_file: FilePath | None = None
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    workers: int | None = Field(None, ge=1, le=MAX_WORKERS)
    start_seconds: PositiveFloat = 120
    precompile: bool = True

    max_body_bytes: PositiveInt = 20_000_000
    max_job_seconds: PositiveFloat = 3_600
    max_replicates: int = Field(1_000_000, ge=limits.MIN_REPLICATES, le=limits.MAX_REPLICATES)
    max_queue: PositiveInt = 100
    jobs_at_once: PositiveInt = 2
    max_attempts: PositiveInt = 5
    lease_seconds: float = Field(15, ge=1)
    keep_seconds: float = Field(86_400, gt=0, le=1e9)
    max_job_bytes: PositiveInt = 200_000_000
    max_store_bytes: PositiveInt = 5_000_000_000

    @model_validator(mode="after")
    def _check_exposure(self) -> Self:
        public = [name for name in (self.host, *self.allowed_hosts) if not is_loopback(name)]
        if self.token is None:
            if public:
                raise ValueError(
                    f"Serving on {public[0]!r} lets other machines in, so it needs a token. "
                    "Set Q3DIST_TOKEN to a long random text"
                )
        elif not _fits_header(self.token.get_secret_value()):
            raise ValueError("The token must be letters, digits or ASCII signs, with no spaces")
        if self.https_key and not self.https_cert:
            raise ValueError("https_key needs https_cert")
        if self.tls_ca_file or self.tls_cert or self.tls_key:
            if not (self.scheduler or "").startswith("tls://"):
                raise ValueError("The TLS files are for a scheduler address that starts tls://")
            if not (self.tls_ca_file and self.tls_cert):
                raise ValueError("TLS needs both tls_ca_file and tls_cert")
        return self

    def check_cost(self, seconds: float, *, is_spent: bool = False) -> None:
        """Refuse work that is estimated at, or has taken, more core-seconds than one job may."""
        if seconds > self.max_job_seconds:
            verb = "was stopped after" if is_spent else "would take about"
            raise InputError(
                f"This {verb} {seconds:,.0f} core-seconds; this service's limit is "
                f"{self.max_job_seconds:,g}. Use fewer ",
                Setting("replicates"),
                ", or run it on your own machine.",
            )

    def check_replicates(self, replicates: int) -> None:
        if replicates > self.max_replicates:
            limit = f"; this service's limit is {self.max_replicates:,}."
            raise InputError(f"This would take {replicates:,} ", Setting("replicates"), limit)


def read_settings(**given: Any) -> Settings:
    """The environment's settings, overridden by those `given` that are not None."""
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        raise InputError(str(invalid(error.errors()))) from None  # not all are options


def _fits_header(token: str) -> bool:
    return bool(token) and all("!" <= character <= "~" for character in token)
