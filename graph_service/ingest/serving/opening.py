"""Opens what a path holds: a store, a database, or files of a graph or of tables, which are indexed first."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from graph_service.ingest.databases import is_foreign_database, open_database
from graph_service.ingest.formats import is_graph_file
from graph_service.ingest.notices import tell
from graph_service.ingest.reading import choose_reading, table_files
from graph_service.ingest.records import read_records
from graph_service.ingest.serving.file_index import index_path, served_from, write_index
from graph_service.settings import StoreSettings
from graph_service.stores import GraphStore
from graph_service.stores.records import BadRecordError
from graph_service.stores.sqlite.drafts import is_whole
from graph_service.stores.sqlite.layout import check_library, is_database
from graph_service.stores.sqlite.loading import build, load_sqlite
from graph_service.stores.sqlite.store import SqliteStore
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import quote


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
    is_foreign = is_foreign_database(path)
    if is_database(path) and not is_foreign:
        return SqliteStore.open(path, settings.writable, settings.naming)
    if settings.writable:
        raise InvalidArgumentError(
            "READ_ONLY", f"{path} is no store, and only a store can be written to: load it into one"
        )
    if is_foreign:
        return open_database(path, settings)
    return _open_uncached(path, settings) if in_memory else _open_cached(path, settings)


def _open_cached(path: Path, settings: StoreSettings) -> GraphStore:
    # Choosing reads a whole workbook, so a conversion is looked for first. Any file may have swayed the choice.
    present = [file for file in sorted(path.iterdir()) if file.is_file()] if path.is_dir() else [path]
    converted = None
    if tables := table_files([path]):
        converted = index_path([file for file in present if file in tables or is_graph_file(file)], settings, "tables")
        if is_whole(converted):
            return served_from(converted, open_converted(converted, settings))
    reading = choose_reading([path], settings)
    if converted and reading.as_tables:
        reading.announce([path])
        write_index(converted, settings, lambda draft: convert_tables(reading.files, settings, draft))
        return served_from(converted, open_converted(converted, settings))
    index = index_path(reading.files, settings, "graph")
    if not is_whole(index):
        reading.announce([path])
        write_index(index, settings, lambda draft: _index(draft, reading.files, settings))
    return served_from(index, SqliteStore.open(index))


def _index(draft: Path, files: Sequence[Path], settings: StoreSettings) -> None:
    tally = build(draft, read_records(files, settings), settings.naming)
    nodes, edges = tally.nodes_read - tally.nodes_added, tally.edges_read - tally.edges_added
    if nodes or edges:
        tell(f"Merged with an earlier record of the same id: {nodes:,} of the nodes and {edges:,} of the edges.")
    # Where no file declares any node, as with triples, nothing is missing.
    if tally.nodes_read and tally.bare_nodes:
        some = ", ".join(map(quote, tally.some_bare_nodes[:3]))
        tell(f"Ends of edges that no file declares, which became bare nodes: {tally.bare_nodes:,}, such as {some}.")


def _open_uncached(path: Path, settings: StoreSettings) -> GraphStore:
    reading = choose_reading([path], settings)
    reading.announce([path])
    if not reading.as_tables:
        return SqliteStore.in_memory(read_records(reading.files, settings, routine=True), settings.naming)
    with ExitStack() as cleanup:
        folder = tempfile.mkdtemp(prefix="jev-graph-")
        cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
        database = Path(folder, "tables.sqlite")
        convert_tables(reading.files, settings, database)
        store = open_converted(database, settings)
        weakref.finalize(store, cleanup.pop_all().close)
    return store


def convert_tables(files: Sequence[Path], settings: StoreSettings, database: Path) -> None:
    # SQLAlchemy is slow to import, and most graphs never need it.
    from graph_service.ingest.tabular.conversion import convert

    convert(files, settings, database)


def open_converted(database: Path, settings: StoreSettings) -> GraphStore:
    from graph_service.ingest.tabular.conversion import settings_for

    return open_database(database, settings_for(database, settings))
