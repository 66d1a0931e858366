"""Connects to the results database, and brings its tables up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from threading import Lock

import sqlalchemy as sa

from q3dist.errors import InputError
from q3dist.execution.errors import Unavailable

SQLITE_WAIT_SECONDS = 60
MIGRATION_LOCK = 0x51336469  # any number that no other program locks in PostgreSQL

_DAMAGED = " Move the file away, and q3dist starts a new one: results can be simulated again."
_ELSEWHERE = " Set Q3DIST_HOME to a folder that can be written to."
_SQLITE_ADVICE = {
    **dict.fromkeys([sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB], _DAMAGED),
    **dict.fromkeys([sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN], _ELSEWHERE),
    sqlite3.SQLITE_FULL: " Make room on the disk.",
}

_alembic_lock = Lock()  # Alembic keeps its context in module globals


class Database:
    """SQLite or PostgreSQL, by SQLAlchemy URL. Safe to share among threads and processes.

    SQLite keeps its rollback journal: a write-ahead log fails on the network drives that hold
    many home folders.
    """

    def __init__(self, url: str | sa.URL) -> None:
        self.engine = _create_engine(url)
        self.name = self.engine.url.set(query={}).render_as_string(hide_password=True)
        try:
            self._migrate()
        except InputError:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        with self._reporting(), self.engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """A transaction. In SQLite it waits for the write lock first, and so cannot deadlock."""
        with self._reporting(), self.engine.begin() as connection:
            if self.engine.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Turn a failure into a message. Only its first line is safe: the rest may quote a row."""
        try:
            yield
        except sa.exc.IntegrityError:
            raise
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            cause = getattr(error, "orig", error)
            advice = _SQLITE_ADVICE.get(getattr(cause, "sqlite_errorcode", 0) & 0xFF, "")
            line = str(cause).partition("\n")[0].rstrip(".")
            raise Unavailable(f"Cannot use the database {self.name}: {line}.{advice}") from error

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        # Read from the files' names, since importing Alembic takes longer than a lookup.
        names = (path.name for path in files("q3dist.migrations.versions").iterdir())
        known = sorted(name[:4] for name in names if name[:4].isdigit())
        with self.read() as connection:
            current = _revision(connection)
        if current == known[-1]:
            return
        if current is not None and current not in known:
            raise Unavailable(f"{self.name} belongs to a newer q3dist, or to another program.")

        with _alembic_lock, self.write() as connection:
            from alembic import command, config

            if self.engine.name == "postgresql":
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            settings = config.Config(attributes={"connection": connection})
            scripts = str(files("q3dist.migrations")).replace("%", "%%")
            settings.set_main_option("script_location", scripts)
            command.upgrade(settings, "head")
        if self.engine.name == "sqlite":  # from now on, deleting gives the room back
            with suppress(Unavailable), self.read() as connection:
                connection.exec_driver_sql("PRAGMA auto_vacuum = FULL")
                connection.exec_driver_sql("VACUUM")


def _revision(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    return revision


def _create_engine(given: str | sa.URL) -> sa.Engine:
    try:
        url = sa.make_url(given)
    except (sa.exc.ArgumentError, ValueError):
        url = sa.URL.create("unknown")  # not echoed: it may hold a password
    backend = url.get_backend_name()
    if backend in ("postgresql", "postgres"):
        try:
            return sa.create_engine(url.set(drivername="postgresql+psycopg"), pool_pre_ping=True)
        except ImportError as error:
            raise InputError("PostgreSQL needs q3dist's `postgres` extra (psycopg).") from error
    if backend != "sqlite" or not url.database or url.database == ":memory:":
        raise InputError("The database must be sqlite:///PATH or postgresql://USER@HOST/NAME.")

    folder = Path(url.database).parent
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise Unavailable(
            f"Cannot keep results in {folder}: {error.strerror}.{_ELSEWHERE}"
        ) from error
    # With no isolation level, the driver leaves it to `write` to begin transactions.
    options = {"timeout": SQLITE_WAIT_SECONDS, "isolation_level": None}
    engine = sa.create_engine(url, connect_args=options)
    sa.event.listen(engine, "connect", lambda driver, _: driver.execute("PRAGMA foreign_keys = ON"))
    return engine
