"""Opens what a path holds: a store, or graph files, which are indexed first."""

from pathlib import Path

from graph_service.ingest.file_index import indexed
from graph_service.ingest.formats import graph_files, is_graph_file, read_records
from graph_service.settings import StoreSettings
from graph_service.stores import GraphStore
from graph_service.stores.records import BadRecordError
from graph_service.stores.sqlite.layout import check_library, is_database
from graph_service.stores.sqlite.loading import load_sqlite
from graph_service.stores.sqlite.store import SqliteStore
from jev_graph import InvalidArgumentError


def open_path(settings: StoreSettings, in_memory: bool = False) -> GraphStore:
    check_library()
    path = Path(settings.source).expanduser()
    try:
        return _open(path, settings, in_memory)
    except BadRecordError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"{path}: {error}") from None
    except OSError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"cannot read {path}: {error.strerror}") from None


def _open(path: Path, settings: StoreSettings, in_memory: bool) -> GraphStore:
    if settings.writable and not path.exists() and not is_graph_file(path):
        load_sqlite(path, tuple, settings.naming)
    if is_database(path):
        return SqliteStore.open(path, settings.writable, settings.naming)
    if settings.writable:
        raise InvalidArgumentError(
            "READ_ONLY", f"{path} is no store, and only a store can be written to: load it into one"
        )
    files = graph_files(path)
    if in_memory:
        return SqliteStore.in_memory(read_records(files, settings), settings.naming)
    return SqliteStore.open(indexed(files, read_records(files, settings), settings))
