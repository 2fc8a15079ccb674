"""Writes tabular files into a new SQLite database. It declares no keys, so that they stay open to configuration."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

import sqlalchemy as sa

from graph_service.ingest.formats.source import Source, file_stem, naming_errors
from graph_service.ingest.notices import tell
from graph_service.ingest.tabular.column_types import ColumnType
from graph_service.ingest.tabular.grids import Grid, Row, grids
from graph_service.ingest.tabular.layout import Layout, body, cell_text, check_headings, find_layout
from graph_service.settings import StoreSettings
from graph_service.stores.records import BadRecordError
from graph_service.stores.sql import tables as sql
from graph_service.stores.sql.inference import infer_keys
from graph_service.stores.sql.reflection import fits
from jev_graph import InvalidArgumentError
from service_runtime.spelling import quote

_ROWS_PER_BATCH = 2_000
_SQL_TYPES: dict[str, sql.ColumnType] = {
    "TEXT": "text",
    "INTEGER": "integer",
    "REAL": "real",
    "NUMERIC": "decimal",
    "BOOLEAN": "boolean",
    "DATE": "date",
    "TIMESTAMP": "timestamp",
    "BLOB": "blob",
    "": "any",
}


def convert(files: Sequence[Path], settings: StoreSettings, path: Path) -> dict[str, sql.Table]:
    """Gives the tables with the keys that were inferred, and indexed."""
    tables: dict[str, sql.Table] = {}
    with closing(sqlite3.connect(path)) as db:
        # A draft that fails is thrown away, so it needs no journal.
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA threads = 2")
        for file in files:
            with naming_errors(source := Source(file, settings)):
                for grid in grids(source):
                    name = _free_name(grid, tables)
                    if not _is_wanted(name, settings):
                        # Unread, so that a sheet of prose cannot spoil a workbook. The settings still name a table.
                        db.execute(f"CREATE TABLE {_quoted(name)} (unread)")
                        tables[name] = sql.Table(name, name, {}, 0)
                    elif layout := find_layout(grid):
                        tables[name] = _write(db, name, grid, layout)
                    else:
                        _note(grid, 0, "it is empty, and was left out")
        if not tables:
            raise InvalidArgumentError("BAD_GRAPH_FILE", f"no table is in {', '.join(map(str, files[:5]))}")
        db.commit()
        engine = sa.create_engine("sqlite://", creator=lambda: sqlite3.connect(path), poolclass=sa.NullPool)
        with engine.connect() as connection:
            tables = infer_keys(connection, tables)
        _index(db, tables)
    return tables


def _is_wanted(name: str, settings: StoreSettings) -> bool:
    is_included = any(fits(name, pattern) for pattern in settings.tables.include or ["*"])
    return is_included and not any(fits(name, pattern) for pattern in settings.tables.exclude)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _note(grid: Grid, number: int, text: str) -> None:
    grid.point_at(number)
    tell(f"{grid.source}: {text}.")


def _free_name(grid: Grid, tables: dict[str, sql.Table]) -> str:
    grid.point_at(0)
    taken = {name.casefold() for name in tables}
    names = [grid.name, f"{file_stem(grid.source.path)} {grid.sheet}"] if grid.sheet else [grid.name]
    for name in names:
        if name.casefold() not in taken and not name.lower().startswith("sqlite_"):
            return name
    raise BadRecordError(f"the table's name, {quote(grid.name)}, is taken or reserved: rename the file or sheet")


def _batches(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """Each as its columns."""
    while batch := list(islice(rows, _ROWS_PER_BATCH)):
        yield list(zip(*batch, strict=True))


def _write(db: sqlite3.Connection, name: str, grid: Grid, layout: Layout) -> sql.Table:
    """Reads the grid twice, since a column's type depends on its last value too."""
    check_headings(grid, layout)
    if len(layout.headings) > (most := db.getlimit(sqlite3.SQLITE_LIMIT_COLUMN)):
        raise BadRecordError(f"the header has {len(layout.headings):,} columns, over the limit of {most:,}")
    if layout.titles:
        title = " ".join(cell_text(cell) for row in layout.titles for cell in row if cell != "")
        _note(grid, layout.number, f"this is the header, and {quote(title)} above it was left out")
    types = [ColumnType(written=grid.kind == "text", may_mix=grid.kind == "sheet") for _ in layout.headings]
    count = 0
    for columns in _batches(body(grid, layout, lambda number, text: _note(grid, number, text))):
        count += len(columns[0])
        for column_type, cells in zip(types, columns, strict=True):
            column_type.see(cells)

    headings = {place: heading for place, heading in enumerate(layout.headings) if heading}
    if 0 not in headings and not types[0].is_empty:
        headings = {0: "(unnamed)", **headings}
        _note(grid, layout.number, f"the first column has no heading, and is called {quote(headings[0])}")
    declared = {heading: types[place].declared for place, heading in headings.items()}
    definitions = ", ".join(f"{_quoted(heading)} {kind}" for heading, kind in declared.items())
    db.execute(f"CREATE TABLE {_quoted(name)} ({definitions})")
    insert = f"INSERT INTO {_quoted(name)} VALUES ({', '.join('?' * len(headings))})"
    converters = {place: types[place].convert for place in headings}
    for columns in _batches(body(grid, layout, lambda number, text: None)):
        values = ([None if cell == "" else to(cell) for cell in columns[place]] for place, to in converters.items())
        db.executemany(insert, zip(*values, strict=True))
    described = {heading: sql.Column(heading, _SQL_TYPES[kind]) for heading, kind in declared.items()}
    return sql.Table(name, name, described, count)


def _index(db: sqlite3.Connection, tables: dict[str, sql.Table]) -> None:
    wanted = {(table.name, table.key) for table in tables.values() if table.key}
    for table in tables.values():
        for key in table.foreign_keys:
            wanted |= {(table.name, key.columns), (key.table, key.referred)}
    for number, (name, columns) in enumerate(sorted(wanted)):
        # No file or sheet has a slash in its name. A unique index would declare a key.
        db.execute(f'CREATE INDEX "key/{number}" ON {_quoted(name)} ({", ".join(map(_quoted, columns))})')
    db.executescript("PRAGMA analysis_limit = 1000; ANALYZE")
