"""CSV and TSV files with a header."""

import csv
from collections.abc import Iterator
from itertools import islice

from graph_service.ingest.formats import sheets, triples
from graph_service.ingest.formats.columns import NO_HEADER, Header, read_header
from graph_service.ingest.formats.source import Source
from graph_service.stores.records import MOST_VALUE_BYTES, BadRecordError, Record

_LINES_ABOVE_HEADER = 20


def find_header(source: Source) -> tuple[int, str, Header] | None:
    """The header's line and delimiter. Only titles, which have one cell, may stand above it."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_VALUE_BYTES + 1))
    delimiters = "\t" if source.suffix == ".tsv" else ";\t|,"
    with source.text(newline="") as file:
        lines = list(islice(file, _LINES_ABOVE_HEADER))
    for delimiter in delimiters:
        for source.line, line in enumerate(lines, 1):
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            except csv.Error as error:
                raise BadRecordError(f"not valid CSV: {error}") from None
            filled = sum(bool(cell.strip()) for cell in cells)
            header = read_header(cells, source.settings.columns) if filled > 1 or delimiter == delimiters[-1] else None
            if header:
                return source.line, delimiter, header
            if filled > 2 or (filled > 1 and len(cells) != 2):
                break
    return None


def read(source: Source) -> Iterator[Record]:
    is_tsv = source.suffix == ".tsv"
    try:
        found = find_header(source)
        source.line = 0
        if found:
            yield from _rows(source, *found)
        elif is_tsv and not source.settings.columns.model_fields_set:
            yield from triples.read(source)
        elif is_tsv:
            raise BadRecordError(NO_HEADER)
        else:
            yield from sheets.read(source)
    except csv.Error as error:
        raise BadRecordError(f"not valid CSV: {error}") from None


def _rows(source: Source, header_line: int, delimiter: str, header: Header) -> Iterator[Record]:
    with source.text(newline="") as file:
        rows = csv.reader(islice(file, header_line - 1, None), delimiter=delimiter, skipinitialspace=True, strict=True)
        source.line = header_line
        headings = next(rows)
        source.line += 1
        for row in rows:
            # Files joined end to end repeat their header.
            if any(map(str.strip, row)) and row != headings:
                yield header.record(row)
            source.line = header_line + rows.line_num
