"""CSV, TSV and text files: a table under its header, or else triples."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from graph_service.ingest.formats import cypher, triples
from graph_service.ingest.formats.source import Source, file_stem
from graph_service.ingest.formats.tables import rows, sheets
from graph_service.ingest.formats.tables.columns import (
    NO_HEADER,
    Header,
    has_graph_headings,
    read_header,
    read_join_header,
)
from graph_service.ingest.tabular.grids import cells_of, delimited_rows, first_lines
from graph_service.stores.records import BadRecordError, Record

_DELIMITERS = ";\t|,"


class Found(NamedTuple):
    """`line` is the header's, or 0 if it is in another file."""

    line: int
    delimiter: str
    header: Header


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _usual_delimiter(source: Source, lines: Sequence[str]) -> str:
    """The one that the file's name promises, if its lines have it."""
    usual = {".tsv": "\t", ".txt": "|"}.get(source.suffix, "")
    return usual if any(usual in line for line in lines) else ""


def _is_below_titles(header: Header, above: Sequence[Sequence[str]]) -> bool:
    """A title has one cell, or holds a comma. Above a header that no row could pass for, it may be anything."""
    rows = [cells for cells in above if _filled(cells) > 2 or (_filled(cells) > 1 and len(cells) != 2)]
    is_plain = "src" in header.roles and ("type" in header.roles or all(len(cells) != header.width for cells in rows))
    return not rows or (len(rows) < 3 and (is_plain or has_graph_headings(header.headings)))


def find_header(source: Source, joins: bool = False) -> Found | None:
    """With `joins`, the header of a table that joins two kinds of node counts too."""
    lines, named = first_lines(source), source.settings.columns
    delimiters = _usual_delimiter(source, lines) or _DELIMITERS
    for delimiter in delimiters:
        table = [cells_of(line, delimiter) for line in lines]
        has_one_column = delimiter == delimiters[-1] and all(_filled(cells) < 2 for cells in table)
        for place, cells in enumerate(table):
            if _filled(cells) < 2 and not has_one_column:
                continue
            source.line = place + 1
            try:
                header = read_header(cells, named)
                if joins and not header:
                    header = read_join_header(cells, named, file_stem(source.path))
            except BadRecordError:
                if all(_filled(above) < 3 for above in table[:place]):
                    raise
                continue  # it is a row, with a value twice
            if header and _is_below_titles(header, table[:place]):
                return Found(place + 1, delimiter, header)
    return None


def read(source: Source) -> Iterator[Record]:
    source.format = {".tsv": "TSV"}.get(source.suffix, "CSV")
    lines = first_lines(source)
    if source.suffix == ".txt" and cypher.is_script(lines):
        cypher.refuse(source)
    separator = _usual_delimiter(source, lines)
    if source.header_file and (apart := find_header(Source(source.header_file, source.settings))):
        found: Found | None = apart._replace(line=0)
        source.format += f" under the header in {source.header_file.name}"
    else:
        found = find_header(source, joins=not separator or source.suffix == ".tsv")
    source.line = 0
    if found and source.suffix == ".txt" and found.header.width == 3 and separator:
        yield from triples.read(source, separator, found.line, found.header)
    elif found and (source.suffix != ".txt" or found.header.width > 1):
        if any(_filled(cells_of(line, found.delimiter)) for line in lines[: max(found.line - 1, 0)]):
            source.note(f"what stands above the header, on line {found.line}, was left out")
        yield from rows.records(source, found.header, partial(_rows, source, found), is_typed=False)
    elif source.suffix == ".tsv" and source.settings.columns.model_fields_set:
        raise BadRecordError(NO_HEADER)
    elif separator:
        yield from triples.read(source, separator)
    elif source.suffix == ".csv" or any(len(cells_of(line, each)) == 3 for line in lines for each in _DELIMITERS):
        yield from sheets.read(source)
    else:
        yield from triples.read(source, "\t" if source.suffix == ".tsv" else "|")


def _rows(source: Source, found: Found) -> Generator[list[str], None, None]:
    with closing(delimited_rows(source, found.delimiter, skipped=max(found.line - 1, 0))) as table:
        headings = next(table)[1] if found.line else found.header.headings
        for source.line, row in table:
            # Files joined end to end repeat their header.
            if any(map(str.strip, row)) and row != headings:
                yield row
