"""Keeps a connection to the Dask cluster, starting a local one unless an address is given."""

import logging
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import TYPE_CHECKING, Final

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
PATIENCE_SECONDS: Final = 60
CHECK_SECONDS: Final = 0.25
RECONNECT_SECONDS: Final = 1.0

log = logging.getLogger(__name__)


def size_class(seconds: float) -> int:
    """0 for the smallest work. Each class has its own queue, and smaller ones run first."""
    return bisect_right(SIZE_BOUNDS, seconds)


class Cluster:
    """Connects, and reconnects, in a thread of its own: nothing else waits for that."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: Client | None = None
        self._connected, self._stopping = Event(), Event()
        self._keeper = Thread(target=self._keep_connected, name="q3dist-cluster", daemon=True)

    def start(self) -> None:
        self._keeper.start()

    def stop(self) -> None:
        self._stopping.set()
        self._keeper.join(timeout=10)

    @property
    def is_connected(self) -> bool:
        return self._client is not None and self._client.status == "running"

    @contextmanager
    def mapper(self, *, seconds: float, progress: Progress | None = None) -> Iterator[BlockMapper]:
        """A mapper for work of about that many core-seconds. It blocks: use it in a thread."""
        self._connected.wait(PATIENCE_SECONDS)
        if (client := self._client) is None:
            raise Unavailable("The service cannot reach its Dask scheduler.")
        priority = -size_class(seconds)
        with block_mapper(scheduler=client, progress=progress, priority=priority) as map_blocks:
            yield map_blocks

    def _keep_connected(self) -> None:
        while not self._stopping.is_set():
            try:
                with ExitStack() as stack:
                    self._client = self._connect(stack)
                    stack.callback(self._forget_client)
                    self._connected.set()
                    log.info("Connected to the Dask scheduler.")
                    while self.is_connected and not self._stopping.wait(CHECK_SECONDS):
                        pass
            except Exception as error:
                log.warning("No Dask scheduler; jobs will wait. %s", describe_failure(error))
                self._stopping.wait(RECONNECT_SECONDS)

    def _forget_client(self) -> None:
        self._connected.clear()
        self._client = None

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
        preload=["q3dist.service.local_worker"],
    )
    address: str = stack.enter_context(cluster).scheduler_address
    return address
