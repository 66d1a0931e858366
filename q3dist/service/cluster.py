"""Keeps a connection to the Dask cluster, starting a local one unless an address is given."""

import logging
import math
import time
from bisect import bisect_right
from contextlib import AbstractContextManager, ExitStack
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import TYPE_CHECKING, Final
from weakref import WeakValueDictionary

from q3dist.execution.account import USAGE_TOPIC, Account
from q3dist.execution.errors import Unavailable
from q3dist.execution.mapper import Progress, block_mapper
from q3dist.execution.threads import usable_cores
from q3dist.null.blocks import BlockMapper
from q3dist.service.problems import describe_failure
from q3dist.service.settings import Settings

if TYPE_CHECKING:
    from distributed import Client, Security

SIZE_BOUNDS: Final = (1, 10, 100, 1_000)  # core-seconds
SIZES: Final = range(len(SIZE_BOUNDS) + 1)
CHECK_SECONDS: Final = 0.5
RECONNECT_SECONDS: Final = 1.0
RESTART_SECONDS: Final = 15.0
STOP_SECONDS: Final = 5.0

log = logging.getLogger(__name__)


def size_class(seconds: float) -> int:
    """0 for the smallest work. Each class has its own queue, and smaller ones run first."""
    return bisect_right(SIZE_BOUNDS, seconds)


class Cluster:
    """Connects, and reconnects, in a thread of its own: nothing else waits for that."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: Client | None = None
        self._accounts: WeakValueDictionary[str, Account] = WeakValueDictionary()
        self._cause: str | None = None
        self._down_since = math.inf
        self._stopping = Event()
        self._keeper = Thread(target=self._keep_connected, name="q3dist-cluster", daemon=True)

    def start(self) -> None:
        self._down_since = time.monotonic()
        self._keeper.start()

    def stop(self) -> None:
        self._stopping.set()
        self._keeper.join(timeout=STOP_SECONDS)

    @property
    def is_connected(self) -> bool:
        return self._client is not None and self._client.status == "running"

    @property
    def has_failed(self) -> bool:
        """The local cluster has had no worker for too long. Any other is worth waiting for."""
        waited = time.monotonic() - self._down_since
        return waited > self._settings.start_seconds and self._settings.scheduler is None

    @property
    def trouble(self) -> str | None:
        """Why jobs cannot run."""
        if not self.has_failed:
            return self._cause
        waited = f"The service's workers did not start within {self._settings.start_seconds:g} s."
        return f"{waited} {self._cause or 'Dask gave no reason. A firewall may block loopback.'}"

    def mapper(self, account: Account, progress: Progress) -> AbstractContextManager[BlockMapper]:
        """A mapper whose use of the workers is added to the account. Use it in a thread."""
        if (client := self._client) is None:
            raise Unavailable(self.trouble or "The service has lost its Dask scheduler.")
        self._accounts[account.id] = account
        return block_mapper(scheduler=client, progress=progress, account=account)

    def _charge(self, event: tuple[float, tuple[str, float, bool]]) -> None:
        account_id, seconds, is_long = event[1]
        if account := self._accounts.get(account_id):  # else it is another server's, or has ended
            account.seconds += seconds
            account.has_long_tasks |= is_long

    def _keep_connected(self) -> None:
        while not self._stopping.is_set():
            try:
                with ExitStack() as stack:
                    client = self._client = self._connect(stack)
                    stack.callback(setattr, self, "_client", None)
                    log.info("Connected to the Dask scheduler.")
                    while self.is_connected and not self._stopping.is_set():
                        self._note(None if client.nthreads() else "The cluster has no workers.")
                        self._stopping.wait(CHECK_SECONDS)
            except Exception as error:
                self._note(f"There is no Dask scheduler. {describe_failure(error)}")
                is_local = self._settings.scheduler is None
                self._stopping.wait(RESTART_SECONDS if is_local else RECONNECT_SECONDS)

    def _note(self, cause: str | None) -> None:
        self._down_since = min(self._down_since, time.monotonic()) if cause else math.inf
        if cause and cause != self._cause:
            log.warning("Jobs cannot run. %s", cause)
        self._cause = cause

    def _connect(self, stack: ExitStack) -> "Client":
        from distributed import Client

        address, security = self._settings.scheduler, _security(self._settings)
        client = Client(
            address or _start_local(stack, security, self._settings.workers),
            security=security,
            set_as_default=False,
            timeout=10,
            direct_to_workers=address is None,  # a bootstrap returns up to 512 MB: spare it a hop
        )
        stack.callback(client.close)
        client.subscribe_topic(USAGE_TOPIC, self._charge)
        return client


def _security(settings: Settings) -> "Security":
    from distributed import Security

    if settings.scheduler is None:
        # Whoever reaches a scheduler can run code, and every local user can reach loopback.
        return Security.temporary()
    if settings.tls_cert is None:
        return Security()  # as Dask is configured
    return Security(
        require_encryption=True,
        tls_ca_file=str(settings.tls_ca_file),
        tls_client_cert=str(settings.tls_cert),
        tls_client_key=settings.tls_key and str(settings.tls_key),
    )


def _start_local(stack: ExitStack, security: "Security", threads: int | None) -> str:
    """One worker process is enough: the kernels release the GIL."""
    import dask
    from distributed import LocalCluster

    # Dask always opens HTTP ports, which ask for no certificate. These serve nothing.
    dask.config.set({f"distributed.{part}.http.routes": [] for part in ("scheduler", "worker")})
    cluster = LocalCluster(
        n_workers=1,
        threads_per_worker=threads or usable_cores(),
        host="127.0.0.1",
        protocol="tls://",
        security=security,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=stack.enter_context(TemporaryDirectory(prefix="q3dist-")),
        silence_logs=logging.ERROR,  # it warns of every task that a stop cuts short
        preload=["q3dist.service.local_worker"],
    )
    address: str = stack.enter_context(cluster).scheduler_address
    return address
