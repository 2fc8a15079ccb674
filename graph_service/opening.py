"""Turns a graph's settings into its store."""

from pathlib import Path
from typing import cast

from graph_service.file_index import indexed
from graph_service.formats import graph_files, is_graph_file, read_records
from graph_service.records import BadRecordError
from graph_service.settings import StoreSettings, check_source
from graph_service.stores import GraphStore
from graph_service.stores.sqlite.layout import is_database
from graph_service.stores.sqlite.loading import load_sqlite
from graph_service.stores.sqlite.store import SqliteStore
from jev_graph import InvalidArgumentError
from service_runtime.plugins import load_plugin, needs_extra
from service_runtime.spelling import unknown

_ADAPTERS = ("auto", "sqlite", "memory", "neo4j", "sparql")
_SCHEMES = {"neo4j": "neo4j", "bolt": "neo4j", "http": "sparql", "https": "sparql", "sparql": "sparql"}


def _invalid(message: str) -> InvalidArgumentError:
    return InvalidArgumentError("INVALID_CONFIG", message)


def adapter_of(settings: StoreSettings) -> str:
    try:
        check_source(settings.source)
    except ValueError as error:
        raise _invalid(str(error)) from None
    if settings.adapter not in _ADAPTERS and ":" not in settings.adapter:
        raise _invalid("store.adapter: " + unknown("adapter", settings.adapter, _ADAPTERS))
    scheme, is_url, _ = settings.source.partition("://")
    if settings.adapter != "auto" or not is_url:
        return "sqlite" if settings.adapter == "auto" else settings.adapter
    if scheme.partition("+")[0] not in _SCHEMES:
        raise _invalid(unknown("URL scheme", scheme, _SCHEMES))
    return _SCHEMES[scheme.partition("+")[0]]


def open_store(settings: StoreSettings) -> GraphStore:
    """Blocks while files are indexed."""
    adapter = adapter_of(settings)
    if ":" in adapter:
        return cast(GraphStore, load_plugin(adapter, "store.adapter")(settings))
    if adapter == "neo4j":
        with needs_extra("neo4j", "a Neo4j store"):
            from graph_service.stores.neo4j.store import Neo4jStore
        return Neo4jStore(settings)
    if adapter == "sparql":
        from graph_service.stores.sparql.store import SparqlStore

        return SparqlStore(settings)
    path = Path(settings.source).expanduser()
    try:
        return _open_path(path, settings)
    except BadRecordError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"{path}: {error}") from None
    except OSError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"cannot read {path}: {error.strerror}") from None


def _open_path(path: Path, settings: StoreSettings) -> SqliteStore:
    if settings.writable and not path.exists() and not is_graph_file(path):
        load_sqlite(path, tuple, settings.naming)
    if is_database(path):
        return SqliteStore.open(path, settings.writable, settings.naming)
    if settings.writable:
        raise InvalidArgumentError(
            "READ_ONLY", f"{path} is no store, and only a store can be written to: load it into one"
        )
    files = graph_files(path)
    if settings.adapter == "memory":
        return SqliteStore.in_memory(read_records(files, settings), settings.naming)
    return SqliteStore.open(indexed(files, read_records(files, settings), settings))
