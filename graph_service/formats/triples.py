"""Triples, one a line: separated by tabs in .tsv, and by | in .txt."""

from collections.abc import Iterator

from graph_service.formats.source import Source
from graph_service.records import BadRecordError, Record
from jev_graph import Edge


def read(source: Source) -> Iterator[Record]:
    separator, name = ("\t", "tabs") if source.suffix == ".tsv" else ("|", "|")
    with source.text() as file:
        for source.line, line in enumerate(file, 1):
            fields = line.rstrip("\n").split(separator)
            if not any(field.strip() for field in fields):
                continue
            if len(fields) != 3:
                raise BadRecordError(
                    f"expected subject, relation and object separated by {name}, not {len(fields)} fields"
                )
            yield Edge("", fields[1], fields[0], fields[2])
