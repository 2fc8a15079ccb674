"""Parquet tables of edges or of nodes, read through DuckDB."""

import glob
from collections.abc import Iterator

from graph_service.ingest.formats.columns import NO_HEADER, read_header
from graph_service.ingest.formats.source import Source
from graph_service.stores.records import BadRecordError, Record, as_value
from service_runtime.plugins import needs_extra


def read(source: Source) -> Iterator[Record]:
    with needs_extra("parquet", "reading Parquet"):
        import duckdb

    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            path = glob.escape(str(source.path.resolve()))
            rows = connection.execute("SELECT * FROM read_parquet(?, hive_partitioning = false)", [path])
            header = read_header([column[0] for column in rows.description], source.settings.columns)
            if header is None:
                raise BadRecordError(NO_HEADER)
            number = 0
            while batch := rows.fetchmany(10_000):
                for row in batch:
                    number += 1
                    source.place = f"row {number}"
                    # Data frames write NaN for a missing number.
                    yield header.record([as_value(cell) if cell == cell else None for cell in row])
    except duckdb.Error as error:
        raise BadRecordError(f"not a readable Parquet file: {str(error).splitlines()[0]}") from None
