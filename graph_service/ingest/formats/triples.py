"""Triples, one a line: separated by tabs in .tsv, and by | in .txt."""

import csv
from collections.abc import Iterator

from graph_service.ingest.formats.columns import read_header
from graph_service.ingest.formats.source import Source
from graph_service.stores.records import BadRecordError, Record
from jev_graph import Edge


def read(source: Source) -> Iterator[Record]:
    separator, name = ("\t", "tabs") if source.suffix == ".tsv" else ("|", "|")
    header, first = None, True
    with source.text() as file:
        for source.line, line in enumerate(file, 1):
            fields = line.rstrip("\n").split(separator)
            if len(fields) != 3 or not fields[1].isidentifier() or fields[0][:1] == '"':
                fields = _tidied(fields, line, separator)
            if not fields:
                continue
            if len(fields) != 3:
                raise BadRecordError(
                    f"expected subject, relation and object separated by {name}, not {len(fields)} fields"
                )
            if first:
                header, first = read_header(fields, source.settings.columns), False
                if header:
                    continue
            yield header.record(fields) if header else Edge("", fields[1], fields[0], fields[2])


def _tidied(fields: list[str], line: str, separator: str) -> list[str]:
    """Without empty fields at the end, and without quotes or padding that every field has."""
    while fields and not fields[-1].strip():
        fields.pop()
    if fields and all(len(field) > 1 and field[0] == field[-1] == '"' for field in fields):
        return next(csv.reader([separator.join(fields)], delimiter=separator))
    return [field.strip() for field in fields] if line.count(f"{separator} ") == 2 else fields
