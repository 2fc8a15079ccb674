"""Turns a graph's settings into its store."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from graph_service.file_index import indexed
from graph_service.formats import graph_files, read_records
from graph_service.records import BadRecordError, Record
from graph_service.settings import StoreSettings
from graph_service.stores import GraphStore
from graph_service.stores.sqlite.layout import is_database
from graph_service.stores.sqlite.store import SqliteStore
from jev_graph import Edge, InvalidArgumentError, Node
from service_runtime.plugins import load_plugin
from service_runtime.spelling import unknown

_ADAPTERS = ("auto", "sqlite", "memory")


def open_store(settings: StoreSettings) -> GraphStore:
    """Blocks while files are indexed."""
    if ":" in settings.adapter:
        return cast(GraphStore, load_plugin(settings.adapter, "store.adapter")(settings))
    if settings.adapter not in _ADAPTERS:
        raise InvalidArgumentError(
            "INVALID_CONFIG", "store.adapter: " + unknown("adapter", settings.adapter, _ADAPTERS)
        )
    path = Path(settings.source).expanduser()
    try:
        if is_database(path):
            return SqliteStore.open(path)
        files = graph_files(path)
        if settings.adapter == "memory":
            return SqliteStore.in_memory(_some_records(files, path), settings.naming)
        return SqliteStore.open(indexed(files, _some_records(files, path), settings))
    except BadRecordError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"{path}: {error}") from None
    except OSError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"cannot read {path}: {error.strerror}") from None


def _some_records(files: Sequence[Path], path: Path) -> Iterator[Record]:
    empty = True
    for record in read_records(files):
        empty = empty and not isinstance(record, Node | Edge)
        yield record
    if empty:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"{path} holds no node and no edge")
