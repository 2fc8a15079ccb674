"""Nodes, edges or triples in a workbook's sheets or in Parquet, and triples in a CSV file with no header."""

from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial

from graph_service.ingest.formats.source import Source
from graph_service.ingest.formats.tables import rows
from graph_service.ingest.formats.tables.columns import NO_HEADER, read_header, read_join_header
from graph_service.ingest.tabular.grids import Grid, grids
from graph_service.ingest.tabular.layout import Layout, cell_text, find_layout, rows_below
from graph_service.ingest.tabular.triples import lists_triples
from graph_service.ingest.workbooks import NO_RESULT, UNSAVED
from graph_service.stores.records import BadRecordError, Record, as_value
from jev_graph import Edge, Value
from service_runtime.language.spelling import quote


def read(source: Source) -> Iterator[Record]:
    settings, named = source.settings, source.settings.columns
    for grid in grids(source):
        source.format = {"sheet": "a workbook", "parquet": "Parquet", "text": "triples"}[grid.kind]
        if grid.is_hidden:
            source.left_out("as it is hidden, the sheet", grid.sheet)
            continue
        if not (layout := find_layout(grid)):
            if grid.kind == "sheet":
                continue
            raise BadRecordError(NO_HEADER)
        grid.point_at(layout.number)
        where = f" of the sheet {quote(grid.sheet)}" if grid.sheet else ""
        if layout.titles:
            source.note(f"what stands above row {layout.number}{where} was left out")
        header = read_header(layout.headings, named) or read_join_header(layout.headings, named, grid.name)
        is_usual = settings.read_as == "graph" or source.suffix in (".tsv", ".txt")
        if header and grid.kind != "text":
            for text in grid.notes(layout.headings):
                source.note(f"in the sheet {quote(grid.sheet)}, {text}")
            header.properties = [each for each in header.properties if each.column not in grid.hidden_columns()]
            read = partial(filled_rows, grid, layout)
            yield from rows.records(source, header, read, is_typed=grid.kind == "parquet")
        elif grid.kind != "parquet" and not named.model_fields_set and lists_triples(layout, is_usual):
            source.note(f"row {layout.number}{where} looks like the rest, and was read as a triple, not as a header")
            yield from _triples(grid, layout)
        elif grid.sheet and len(layout.headings) == 1:
            source.left_out("as it lists no nodes and no edges, the sheet", grid.sheet)
        else:
            grid.point_at(0)
            raise BadRecordError(NO_HEADER)


def filled_rows(grid: Grid, layout: Layout) -> Generator[list[Value], None, None]:
    with closing(rows_below(grid, layout, lambda number, text: grid.source.note(text))) as numbered:
        for number, row in numbered:
            if any(cell != "" for cell in row) and row != layout.headings:
                grid.point_at(number)
                yield [cell if cell is UNSAVED else as_value(cell) for cell in row]  # type: ignore[misc]


def _triples(grid: Grid, layout: Layout) -> Iterator[Record]:
    with closing(grid.read()) as numbered:
        for number, row in numbered:
            if number < layout.number:
                continue
            grid.point_at(number)
            if UNSAVED in row:
                raise BadRecordError(f"the row holds {NO_RESULT}")
            fields = [*map(cell_text, row)]
            while fields and not fields[-1]:
                fields.pop()
            if len(fields) not in (0, 3):
                raise BadRecordError(f"expected subject, relation and object, not {len(fields)} fields")
            if fields:
                yield Edge("", fields[1], fields[0], fields[2])
