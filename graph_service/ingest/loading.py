"""Loads graph files, tables and database files into a store."""

import tempfile
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

from graph_service.ingest.copying import database_records
from graph_service.ingest.databases import is_foreign_database
from graph_service.ingest.notices import listening
from graph_service.ingest.opening import convert_tables
from graph_service.ingest.reading import choose_reading
from graph_service.ingest.records import read_records
from graph_service.settings import StoreSettings
from graph_service.stores.records import BadRecordError, Record, Tally
from graph_service.stores.registry import Progress, adapter_of
from jev_graph import FailedPreconditionError, InvalidArgumentError

_RECORDS_PER_REPORT = 1_000


def load(sources: Sequence[Path], target: StoreSettings, progress: Progress) -> Tally:
    notices: list[str] = []
    with listening(notices.append):
        tally = _load_sources(sources, target, progress)
    tally.notices = notices
    return tally


def _load_sources(sources: Sequence[Path], target: StoreSettings, progress: Progress) -> Tally:
    try:
        if "://" not in target.source and is_foreign_database(Path(target.source).expanduser()):
            message = f"{target.source} is a database, but not a jev-graph store, so it was left alone"
            raise FailedPreconditionError("NOT_A_STORE", message)
        databases = [source for source in sources if is_foreign_database(source)]
        others = [source for source in sources if source not in databases]
        reading = choose_reading(others, target, nodes_stay_nodes=True)
    except OSError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", f"cannot read {error.filename}: {error.strerror}") from None
    reading.announce(others)
    with tempfile.TemporaryDirectory(prefix="jev-graph-") as scratch:
        if reading.as_tables:
            progress("Converting", 0)
            databases.append(Path(scratch, "tables.sqlite"))
            convert_tables(reading.files, target, databases[-1])
        tally = _load(databases, [] if reading.as_tables else reading.files, target, progress)
    tally.passed_over += [file.name for file in reading.passed_over(others)]
    return tally


def _load(databases: Sequence[Path], files: Sequence[Path], target: StoreSettings, progress: Progress) -> Tally:
    def read() -> Iterator[Record]:
        parts = [
            database_records(path, target.model_copy(update={"source": str(path), "writable": False}))
            for path in databases
        ]
        for number, record in enumerate(chain(*parts, read_records(files, target) if files else ()), 1):
            if not number % _RECORDS_PER_REPORT:
                progress("Reading", _RECORDS_PER_REPORT)
            yield record
        progress("Merging", 0)

    try:
        return adapter_of(target).load(target, read, progress)
    except BadRecordError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", str(error)) from None
