"""Every kind of store, and which of them a graph's settings choose. A kind's code is imported when it is used."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

from graph_service.ingest.formats import is_graph_file
from graph_service.ingest.serving.opening import open_path
from graph_service.settings import StoreSettings, check_source
from graph_service.stores import GraphStore
from graph_service.stores.records import Record, Tally
from graph_service.stores.sqlite.layout import is_database
from graph_service.stores.sqlite.loading import load_sqlite
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import unknown
from service_runtime.settings.plugins import load_plugin, needs_extra

Records: TypeAlias = Callable[[], Iterable[Record]]
# Given the name of a stage, and how many more records have passed it.
Progress: TypeAlias = Callable[[str, int], None]


def _cannot_load(settings: StoreSettings, read: Records, progress: Progress) -> Tally:
    raise InvalidArgumentError("READ_ONLY", "load writes to a SQLite store, such as graph.db, or to Neo4j")


@dataclass(frozen=True)
class Adapter:
    """`schemes` are those of the URLs that choose it. `index` makes its text index, and says what that covers."""

    open: Callable[[StoreSettings], GraphStore]
    schemes: tuple[str, ...] = ()
    load: Callable[[StoreSettings, Records, Progress], Tally] = _cannot_load
    index: Callable[[StoreSettings], str] | None = None


def _load_sqlite(settings: StoreSettings, read: Records, progress: Progress) -> Tally:
    path = Path(settings.source).expanduser()
    if is_graph_file(path) and not is_database(path):
        return _cannot_load(settings, read, progress)
    return load_sqlite(path, read, settings.naming)


def _open_neo4j(settings: StoreSettings) -> GraphStore:
    with needs_extra("neo4j", "a Neo4j store"):
        from graph_service.stores.neo4j.store import Neo4jStore
    return Neo4jStore(settings)


def _load_neo4j(settings: StoreSettings, read: Records, progress: Progress) -> Tally:
    with needs_extra("neo4j", "a Neo4j store"):
        from graph_service.stores.neo4j.loading import load_neo4j
    return asyncio.run(load_neo4j(settings, read(), progress))


def _index_neo4j(settings: StoreSettings) -> str:
    with needs_extra("neo4j", "a Neo4j store"):
        from graph_service.stores.neo4j.setup import renew_index
    return asyncio.run(renew_index(settings))


def _open_sparql(settings: StoreSettings) -> GraphStore:
    from graph_service.stores.sparql.store import SparqlStore

    return SparqlStore(settings)


def _open_sql(settings: StoreSettings) -> GraphStore:
    from graph_service.stores.sql.opening import open_url

    return open_url(settings)


def _is_sql_dialect(scheme: str) -> bool:
    from graph_service.stores.sql.opening import has_dialect

    return has_dialect(scheme)


_ADAPTERS = {
    "sqlite": Adapter(open_path, load=_load_sqlite),
    "memory": Adapter(partial(open_path, in_memory=True)),
    "neo4j": Adapter(_open_neo4j, ("neo4j", "bolt"), _load_neo4j, _index_neo4j),
    "sparql": Adapter(_open_sparql, ("http", "https", "sparql")),
    "sql": Adapter(_open_sql, ("postgresql", "postgres", "mysql", "mariadb", "sqlite", "duckdb", "trino")),
}


def _invalid(message: str) -> InvalidArgumentError:
    return InvalidArgumentError("INVALID_CONFIG", message)


def adapter_of(settings: StoreSettings) -> Adapter:
    try:
        check_source(settings.source)
    except ValueError as error:
        raise _invalid(str(error)) from None
    if ":" in settings.adapter:
        return Adapter(load_plugin(settings.adapter, "store.adapter"))
    if settings.adapter in _ADAPTERS:
        return _ADAPTERS[settings.adapter]
    if settings.adapter != "auto":
        raise _invalid("store.adapter: " + unknown("adapter", settings.adapter, ["auto", *_ADAPTERS]))
    scheme, is_url, _ = settings.source.partition("://")
    if not is_url:
        return _ADAPTERS["sqlite"]
    by_scheme = {name: adapter for adapter in _ADAPTERS.values() for name in adapter.schemes}
    if adapter := by_scheme.get(scheme.partition("+")[0]):
        return adapter
    if _is_sql_dialect(scheme):
        return _ADAPTERS["sql"]
    raise _invalid(
        unknown("URL scheme", scheme, by_scheme) + " For another SQL database, install its SQLAlchemy dialect"
    )


def open_store(settings: StoreSettings) -> GraphStore:
    """Blocks while files are indexed."""
    return adapter_of(settings).open(settings)
