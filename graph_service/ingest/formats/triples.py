"""Triples, one a line, whose names may hold stray quotes."""

import csv
from collections.abc import Generator, Iterator
from functools import partial

from graph_service.ingest.formats.source import Source
from graph_service.ingest.formats.tables import rows
from graph_service.ingest.formats.tables.columns import Header
from graph_service.stores.records import BadRecordError, Record
from jev_graph import Edge

_MOST_TITLES = 5


def read(source: Source, separator: str, header_line: int = 0, header: Header | None = None) -> Iterator[Record]:
    source.format = "triples"
    if header:
        return rows.records(source, header, partial(_triples, source, separator, header_line))
    return (Edge("", fields[1], fields[0], fields[2]) for fields in _triples(source, separator, 0))


def _triples(source: Source, separator: str, header_line: int) -> Generator[list[str], None, None]:
    expected = "expected subject, relation and object separated by " + ("tabs" if separator == "\t" else separator)
    titles: list[int] = []
    has_begun = False
    with source.text() as file:
        for source.line, line in enumerate(file, 1):
            fields = line.rstrip("\n").split(separator)
            if len(fields) != 3 or not fields[1].isidentifier() or fields[0][:1] == '"':
                fields = _tidied(fields, line, separator)
            if not fields or source.line == header_line:
                continue
            if not has_begun and (source.line < header_line or (len(fields) == 1 and len(titles) < _MOST_TITLES)):
                titles.append(source.line)
                source.note(f"line {source.line} is a title, and was left out")
            elif len(fields) == 3:
                has_begun = True
                yield fields
            else:
                raise BadRecordError(f"{expected}, not {len(fields)} fields")
    if titles and not has_begun:
        source.line = titles[0]
        raise BadRecordError(f"{expected}, not 1 field")


def _tidied(fields: list[str], line: str, separator: str) -> list[str]:
    """Without empty fields at the end, and without quotes or padding that every field has."""
    while fields and not fields[-1].strip():
        fields.pop()
    if fields and all(len(field) > 1 and field[0] == field[-1] == '"' for field in fields):
        return next(csv.reader([separator.join(fields)], delimiter=separator))
    return [field.strip() for field in fields] if line.count(f"{separator} ") == 2 else fields
