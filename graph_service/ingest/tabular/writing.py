"""Writes a grid as a table of a SQLite database, and a table's columns of years as rows."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from graph_service.ingest.notices import tell
from graph_service.ingest.spool import Spool
from graph_service.ingest.tabular.cleaning import Batch, batches, plan_cleaning
from graph_service.ingest.tabular.column_types import ColumnType
from graph_service.ingest.tabular.grids import Grid, Row
from graph_service.ingest.tabular.layout import Layout, body, cell_text, check_headings
from graph_service.ingest.tabular.years import YEAR_COLUMN, Series
from graph_service.ingest.withholding import Withholding, quoted
from graph_service.stores.records import BadRecordError
from graph_service.stores.sql.schema import tables as sql
from service_runtime.language.spelling import quote

_UNNAMED = "(unnamed)"
_SQL_TYPES: dict[str, sql.ColumnType] = {
    "TEXT": "text",
    "INTEGER": "integer",
    "REAL": "real",
    "NUMERIC": "decimal",
    "DECIMAL": "decimal",
    "BOOLEAN": "boolean",
    "DATE": "date",
    "TIMESTAMP": "timestamp",
    "BLOB": "blob",
    "": "any",
}


@dataclass(frozen=True)
class Written:
    """`figures` are the columns of numbers, and `hidden` those that the settings or the workbook hide."""

    table: sql.Table
    figures: set[str]
    hidden: set[str]


def note(grid: Grid, number: int, text: str) -> None:
    grid.point_at(number)
    tell(f"{grid.source}: {text}.")


def _create(db: sqlite3.Connection, name: str, declared: Mapping[str, str], *constraints: str) -> dict[str, sql.Column]:
    definitions = [f"{quoted(heading)} {kind}" for heading, kind in declared.items()]
    db.execute(f"CREATE TABLE {quoted(name)} ({', '.join([*definitions, *constraints])})")
    return {heading: sql.Column(heading, _SQL_TYPES[kind.partition("(")[0]]) for heading, kind in declared.items()}


def write_grid(db: sqlite3.Connection, name: str, grid: Grid, layout: Layout, withholding: Withholding) -> Written:
    check_headings(grid, layout)
    if len(layout.headings) > (most := db.getlimit(sqlite3.SQLITE_LIMIT_COLUMN)):
        raise BadRecordError(f"the header has {len(layout.headings):,} columns, over the limit of {most:,}")
    if layout.titles:
        title = " ".join(cell_text(cell) for row in layout.titles for cell in row if cell != "")
        note(grid, layout.number, f"this is the header, and {quote(title)} above it was left out")
    headings = {place: heading or _UNNAMED for place, heading in enumerate(layout.headings) if heading or not place}
    hidden = {place for place, heading in headings.items() if withholding.withholds([name], heading)}
    hidden |= grid.hidden_columns() & headings.keys()
    for text in grid.notes(layout.headings):
        note(grid, 0, text)

    # A column's type depends on its last value too, so the rows wait on disk.
    with closing(Spool[Batch](batch=1)) as waiting:
        for batch in batches(body(grid, layout, partial(note, grid))):
            waiting.add(batch)
        types, cleaned = _cleaned(grid, layout, waiting, headings.keys() - hidden)
        count = 0
        for columns in cleaned():
            count += len(columns[0])
            for column_type, cells in zip(types, columns, strict=True):
                column_type.see(cells)
        if not layout.headings[0] and types[0].is_empty:
            del headings[0]
        elif not layout.headings[0]:
            note(grid, layout.number, f"the first column has no heading, and is called {quote(_UNNAMED)}")
        described = _create(db, name, {heading: types[place].declared for place, heading in headings.items()})
        insert = f"INSERT INTO {quoted(name)} VALUES ({', '.join('?' * len(headings))})"
        converters = {place: types[place].convert for place in headings}
        for columns in cleaned():
            values = ([None if cell == "" else to(cell) for cell in columns[at]] for at, to in converters.items())
            db.executemany(insert, zip(*values, strict=True))
    figures = {heading for place, heading in headings.items() if types[place].has_figures}
    return Written(sql.Table(name, name, described, count), figures, {headings[at] for at in hidden & headings.keys()})


def _cleaned(
    grid: Grid, layout: Layout, read: Spool[Batch], shown: set[int]
) -> tuple[list[ColumnType], Callable[[], Iterator[Sequence[Row]]]]:
    """Types that are yet to learn, and what gives the batches of clean columns. Parquet is clean as it is."""
    if grid.kind == "parquet":
        return [ColumnType(None, may_mix=False) for _ in layout.headings], lambda: (columns for _, columns in read)
    cleaning = plan_cleaning(grid.source, partial(iter, read), layout.headings, shown)
    for number, text in cleaning.notes:
        note(grid, number, text)
    types = [ColumnType(spelling, may_mix=grid.kind == "sheet") for spelling in cleaning.columns]
    return types, lambda: cleaning.apply(read)


def write_series(
    db: sqlite3.Connection, table: sql.Table, series: Series, labelling: Sequence[str], key: Sequence[str]
) -> sql.Table:
    """With a `key`, the new rows refer to the old by it. Without, they repeat the `labelling` columns."""
    declared: dict[str, str] = dict(db.execute("SELECT name, type FROM pragma_table_info(?)", [table.name]))
    kept = key or labelling
    types = {name: declared[name] for name in kept} | {YEAR_COLUMN: "INTEGER"}
    for measure, columns in series.measures.items():
        types[measure] = _common_type({declared[name] for name in columns.values()})
    listed = ", ".join(map(quoted, key))
    reference = [f"FOREIGN KEY ({listed}) REFERENCES {quoted(table.name)} ({listed})"] if key else []
    described = _create(db, series.name, types, *reference)
    for year in series.years:
        values = [quoted(columns[year]) if year in columns else "NULL" for columns in series.measures.values()]
        selected = ", ".join([*map(quoted, kept), str(year), *values])
        db.execute(f"INSERT INTO {quoted(series.name)} SELECT {selected} FROM {quoted(table.name)}")
    keys = (sql.ForeignKey(tuple(key), table.name, tuple(key)),) if key else ()
    return sql.Table(series.name, series.name, described, table.rows * len(series.years), foreign_keys=keys)


def _common_type(declared: set[str]) -> str:
    return next(iter(declared)) if len(declared) == 1 else "NUMERIC"
