"""Loads graph files into a store."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from graph_service.ingest.formats import graph_files, read_records
from graph_service.settings import StoreSettings
from graph_service.stores.records import BadRecordError, Record, Tally
from graph_service.stores.registry import Progress, adapter_of
from jev_graph import InvalidArgumentError

_RECORDS_PER_REPORT = 1_000


def load(sources: Sequence[Path], target: StoreSettings, progress: Progress) -> Tally:
    files = [file for source in sources for file in graph_files(source)]

    def read() -> Iterator[Record]:
        for number, record in enumerate(read_records(files, target), 1):
            if not number % _RECORDS_PER_REPORT:
                progress("Reading", _RECORDS_PER_REPORT)
            yield record
        progress("Merging", 0)

    try:
        tally = adapter_of(target).load(target, read, progress)
    except BadRecordError as error:
        raise InvalidArgumentError("BAD_GRAPH_FILE", str(error)) from None
    for folder in filter(Path.is_dir, sources):
        passed = [file.name for file in sorted(folder.iterdir()) if file not in files and not file.name.startswith(".")]
        tally.passed_over += passed
    return tally
