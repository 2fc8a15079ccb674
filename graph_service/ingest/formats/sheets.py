"""Nodes, edges or triples in a workbook's sheets, and triples in a CSV file with no header."""

from collections.abc import Iterator
from contextlib import closing

from graph_service.ingest.formats.columns import NO_HEADER, read_header
from graph_service.ingest.formats.source import Source
from graph_service.ingest.tabular.grids import Grid, grids
from graph_service.ingest.tabular.layout import cell_text, find_layout
from graph_service.ingest.tabular.triples import lists_triples
from graph_service.stores.records import BadRecordError, Record, as_value
from jev_graph import Edge


def read(source: Source) -> Iterator[Record]:
    settings = source.settings
    for grid in grids(source):
        if not (layout := find_layout(grid)):
            if grid.kind == "sheet":
                continue
            raise BadRecordError(NO_HEADER)
        grid.point_at(layout.number)
        if grid.kind == "sheet" and (header := read_header(layout.headings, settings.columns)):
            for number, row in grid.read():
                if number > layout.number and any(cell != "" for cell in row):
                    grid.point_at(number)
                    yield header.record([*map(as_value, row)])
        elif not settings.columns.model_fields_set and lists_triples(layout, is_usual=settings.read_as == "graph"):
            yield from _triples(grid)
        else:
            grid.point_at(0)
            raise BadRecordError(NO_HEADER)


def _triples(grid: Grid) -> Iterator[Record]:
    with closing(grid.read()) as rows:
        for number, row in rows:
            grid.point_at(number)
            fields = [*map(cell_text, row)]
            while fields and not fields[-1]:
                fields.pop()
            if len(fields) not in (0, 3):
                raise BadRecordError(f"expected subject, relation and object, not {len(fields)} fields")
            if fields:
                yield Edge("", fields[1], fields[0], fields[2])
