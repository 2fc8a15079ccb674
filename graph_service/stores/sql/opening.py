"""From a file or a URL to a store on that database."""

from pathlib import Path

import sqlalchemy as sa
from sqlalchemy.dialects import registry

from graph_service.settings import StoreSettings
from graph_service.stores.sql.backends import Backend
from graph_service.stores.sql.backends.sqlite import SqliteBackend
from graph_service.stores.sql.changes import Changes
from graph_service.stores.sql.database import Database
from graph_service.stores.sql.schema.mapping import map_database
from graph_service.stores.sql.store import SqlStore
from graph_service.stores.sqlite.layout import check_library, is_database
from jev_graph import FailedPreconditionError, InvalidArgumentError, NotFoundError
from service_runtime.settings.plugins import needs_extra

# The driver that a URL with none gets, and the extra that installs it.
_DRIVERS = {
    "postgres": ("postgresql+psycopg", "postgresql"),
    "postgresql": ("postgresql+psycopg", "postgresql"),
    "mysql": ("mysql+pymysql", "mysql"),
    "mariadb": ("mysql+pymysql", "mysql"),
    "trino": ("trino", "trino"),
}


def has_dialect(scheme: str) -> bool:
    try:
        return bool(registry.load(scheme.replace("+", ".")))
    except sa.exc.NoSuchModuleError:
        return False


def open_file(path: Path, settings: StoreSettings) -> SqlStore:
    """A SQLite or a DuckDB file."""
    if not path.is_file():
        raise NotFoundError("NO_SUCH_FILE", f"there is no database file {path}")
    if is_database(path):
        backend: Backend = SqliteBackend()
    else:
        with needs_extra("duckdb", "a DuckDB file"):
            from graph_service.stores.sql.backends.duckdb import DuckdbBackend
        backend = DuckdbBackend()
    return _open(sa.URL.create("file", database=str(path)), backend, settings, path)


def open_url(settings: StoreSettings) -> SqlStore:
    url = _parsed(settings)
    if url.get_backend_name() in ("sqlite", "duckdb"):
        return open_file(Path(url.database or "").expanduser(), settings)
    driver, extra = _DRIVERS.get(url.drivername, (url.drivername, ""))
    url = url.set(drivername=driver)
    try:
        if not extra:
            return _open(url, _backend_of(url), settings)
        with needs_extra(extra, f"a {extra} database"):
            return _open(url, _backend_of(url), settings)
    except (ImportError, sa.exc.NoSuchModuleError) as error:
        raise FailedPreconditionError("MISSING_EXTRA", f"install the driver for {driver}: {error}") from None


def _parsed(settings: StoreSettings) -> sa.URL:
    try:
        url = sa.make_url(settings.source)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # The rest of a password with an @ in it would be taken for the host, and shown in errors.
    if url is None or "@" in f"{url.host}{url.database}":
        problem = "the database's URL is not valid. Percent-encode any @ in its password, or set store.password"
        raise InvalidArgumentError("INVALID_CONFIG", problem)
    password = settings.password.get_secret_value() if settings.password else None
    return url.set(username=settings.username, password=password, database=settings.database)


def _backend_of(url: sa.URL) -> Backend:
    if url.get_backend_name() == "postgresql":
        from graph_service.stores.sql.backends.postgresql import PostgresqlBackend

        return PostgresqlBackend()
    if url.get_backend_name() in ("mysql", "mariadb"):
        from graph_service.stores.sql.backends.mysql import MysqlBackend

        return MysqlBackend()
    if url.get_backend_name() == "trino":
        from graph_service.stores.sql.backends.trino import TrinoBackend

        return TrinoBackend()
    return Backend()


def _open(url: sa.URL, backend: Backend, settings: StoreSettings, file: Path | None = None) -> SqlStore:
    if settings.writable:
        raise InvalidArgumentError("READ_ONLY", "a SQL database is only ever read: load it into a store to change it")
    check_library()
    database = Database(url, backend, settings.tables.statement_seconds)
    try:
        if file and not backend.locks_out_writers:
            database.hold_file()
        changes = Changes(database, file)
        with database.connection() as connection:
            # None of these statements is run again.
            mapping = map_database(connection.execution_options(compiled_cache=None), database, settings.tables)
    except BaseException:
        database.close()
        raise
    # What one user may read, another may not, so the user's name is part of it. The password never is.
    place = str(file.resolve()) if file else f"{url.drivername} {url.username} {url.host} {url.port} {url.database}"
    return SqlStore(database, mapping, settings, place, file, changes)
