"""Loads graph files into a store."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from graph_service.formats import graph_files, is_graph_file, read_records
from graph_service.opening import adapter_of
from graph_service.records import BadRecordError, Record, Tally
from graph_service.settings import StoreSettings
from graph_service.stores.sqlite.loading import load_sqlite
from jev_graph import InvalidArgumentError
from service_runtime.plugins import needs_extra

_RECORDS_PER_REPORT = 1_000


def load(sources: Sequence[Path], target: StoreSettings, progress: Callable[[str, int], None]) -> Tally:
    """`progress` is given the name of a stage, and how many more records have passed it."""
    files = [file for source in sources for file in graph_files(source)]

    def read() -> Iterator[Record]:
        for number, record in enumerate(read_records(files, target), 1):
            if not number % _RECORDS_PER_REPORT:
                progress("Reading", _RECORDS_PER_REPORT)
            yield record
        progress("Merging", 0)

    adapter, path = adapter_of(target), Path(target.source).expanduser()
    try:
        if adapter == "neo4j":
            with needs_extra("neo4j", "a Neo4j store"):
                from graph_service.stores.neo4j.loading import load_neo4j
            tally = asyncio.run(load_neo4j(target, read(), progress))
        elif adapter == "sqlite" and not is_graph_file(path):
            tally = load_sqlite(path, read, target.naming)
        else:
            raise InvalidArgumentError("READ_ONLY", "load writes to a SQLite store, such as graph.db, or to Neo4j")
    except BadRecordError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", str(error)) from None
    for folder in filter(Path.is_dir, sources):
        passed = [file.name for file in sorted(folder.iterdir()) if file not in files and not file.name.startswith(".")]
        tally.passed_over += passed
    return tally
