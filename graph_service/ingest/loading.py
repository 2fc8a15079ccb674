"""Loads graph files, tables and database files into a store."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from graph_service.access.guarded import withheld_by
from graph_service.ingest.copying import store_records
from graph_service.ingest.databases import is_foreign_database, open_database
from graph_service.ingest.notices import listening
from graph_service.ingest.reading import choose_reading
from graph_service.ingest.records import Watch, read_records
from graph_service.ingest.serving.opening import convert_tables, open_converted
from graph_service.ingest.tidying.reused_ids import refusing_reused_ids
from graph_service.ingest.withholding import without_secrets
from graph_service.settings import StoreSettings
from graph_service.stores import GraphStore
from graph_service.stores.records import BadRecordError, Record, Tally
from graph_service.stores.registry import Progress, adapter_of
from jev_graph import FailedPreconditionError, InvalidArgumentError, Node
from service_runtime.language.spelling import quote

_RECORDS_PER_REPORT = 1_000


def load(sources: Sequence[Path], target: StoreSettings, progress: Progress, merge: bool = False) -> Tally:
    """With `merge`, a table's rows are merged with the stored nodes of their ids, however unlike those they are."""
    notices: list[str] = []
    with listening(notices.append):
        tally = _load_sources(sources, target, progress, merge)
    tally.notices = notices
    return tally


def _load_sources(sources: Sequence[Path], target: StoreSettings, progress: Progress, merge: bool) -> Tally:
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
        readable = target.model_copy(update={"writable": False})
        opening = [
            partial(open_database, path, readable.model_copy(update={"source": str(path)})) for path in databases
        ]
        if reading.as_tables:
            progress("Converting", 0)
            convert_tables(reading.files, target, converted := Path(scratch, "tables.sqlite"))
            opening.append(partial(open_converted, converted, readable.model_copy(update={"source": str(converted)})))
        tally = _load(opening, [] if reading.as_tables else reading.files, target, progress, merge)
    tally.passed_over += [file.name for file in reading.passed_over(others)]
    return tally


def _load(
    opening: Sequence[Callable[[], GraphStore]],
    files: Sequence[Path],
    target: StoreSettings,
    progress: Progress,
    merge: bool,
) -> Tally:
    def records(watch: Watch) -> Iterator[Record]:
        for open_tables in opening:
            tables = open_tables()
            for record in without_secrets(store_records(tables), target, is_index=False, gone=withheld_by(tables)):
                if isinstance(record, Node):
                    watch(f"the table {quote(record.labels[0])}", record)
                yield record
        if files:
            yield from read_records(files, target, watch=watch)

    def read() -> Iterator[Record]:
        with nullcontext(lambda table, node: None) if merge else refusing_reused_ids(target) as watch:
            for number, record in enumerate(records(watch), 1):
                if not number % _RECORDS_PER_REPORT:
                    progress("Reading", _RECORDS_PER_REPORT)
                yield record
        progress("Merging", 0)

    try:
        return adapter_of(target).load(target, read, progress)
    except BadRecordError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", str(error)) from None
