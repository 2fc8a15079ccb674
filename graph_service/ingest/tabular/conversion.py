"""Writes tabular files into a new SQLite database. It declares no keys, so that they stay open to configuration."""

import glob
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from graph_service.access.columns import withheld_columns
from graph_service.ingest.formats.source import Source, file_stem, naming_errors
from graph_service.ingest.notices import tell
from graph_service.ingest.tabular.grids import Grid, grids
from graph_service.ingest.tabular.layout import find_layout
from graph_service.ingest.tabular.writing import Written, note, write_grid, write_series
from graph_service.ingest.tabular.years import find_series, labelling_columns
from graph_service.ingest.withholding import Withholding, erase_columns, erase_stray_secrets, is_wanted, quoted
from graph_service.settings import StoreSettings, TableSettings, TablesSettings
from graph_service.stores.records import BadRecordError
from graph_service.stores.sql.inference import infer_keys
from graph_service.stores.sql.schema import tables as sql
from graph_service.stores.sql.schema.overruling import hidden_columns, with_configured_keys
from graph_service.stores.sql.schema.wording import name_columns
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import quote

# The table of what the conversion adds to the store's settings. No file or sheet has a slash in its name.
_ADDED = "jev-graph/settings"


def convert(files: Sequence[Path], settings: StoreSettings, path: Path) -> dict[str, sql.Table]:
    """Gives the tables with the keys that were inferred, and indexed. Serve it under `settings_for`."""
    withholding = Withholding(settings)
    # Keys are found in the real values, so these go to a nameless database, and only what may be kept to `path`.
    with closing(sqlite3.connect("")) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA threads = 2")
        written, unread = _write_files(db, files, settings, withholding)
        if not (written or unread):
            raise InvalidArgumentError("BAD_GRAPH_FILE", f"no table is in {', '.join(map(str, files[:5]))}")
        db.commit()
        tables = _with_keys(db, {name: each.table for name, each in written.items()}, settings.tables)
        named = _patterns((name, column) for name, each in written.items() for column in each.hidden)
        hidden = hidden_columns(tables, TablesSettings(hide=named))
        with _connected(db) as connection:
            withheld = withheld_columns(connection, tables, settings.tables, hidden, is_copy=True)
        secrets = {column: kind for column, kind in withheld.items() if kind != "government id"}
        erase_columns(db, tables, unserved := hidden | secrets.keys())
        for table in tables.values():
            plain = {name: each for name, each in table.columns.items() if (table.label, name) not in unserved}
            erase_stray_secrets(db, replace(table, columns=plain), settings)
        names: dict[str, tuple[str, ...]] = {}
        for series in [*_write_years(db, tables, written, unserved, settings)]:
            names |= _named_by_key(series, tables, hidden | withheld.keys())
            tables[series.name] = series
            by_name = {(series.name, name) for name in series.columns if withholding.withholds([series.name], name)}
            erase_columns(
                db, tables, by_name - {(series.name, name) for k in series.foreign_keys for name in k.columns}
            )
        added = {"hide": _patterns(hidden), "exclude": [*map(glob.escape, unread), _ADDED], "names": names}
        # With its values gone, nothing else would say what such a column is.
        added["treat_as"] = {_patterns([column])[0]: kind for column, kind in secrets.items()}
        db.execute(f"CREATE TABLE {quoted(_ADDED)} AS SELECT ? AS added", [json.dumps(added)])
        _index(db, tables)
        db.commit()
        # This copies no free space, where erased values would linger.
        db.execute("VACUUM INTO ?", [str(path)])
    return tables


def settings_for(converted: Path, settings: StoreSettings) -> StoreSettings:
    """With what the conversion left out, such as a workbook's hidden sheets and columns."""
    with closing(sqlite3.connect(f"{converted.resolve().as_uri()}?mode=ro", uri=True)) as db:
        added = json.loads(db.execute(f"SELECT added FROM {quoted(_ADDED)}").fetchone()[0])
    own, mapping = settings.tables, dict(settings.tables.mapping)
    for table, name in added["names"].items():
        if (given := mapping.get(table, TableSettings())).name is None:
            mapping[table] = given.model_copy(update={"name": tuple(name)})
    changes = {"hide": (*own.hide, *added["hide"]), "exclude": (*own.exclude, *added["exclude"]), "mapping": mapping}
    changes["treat_as"] = {**added["treat_as"], **own.treat_as}
    return settings.model_copy(update={"tables": own.model_copy(update=changes)})


def _patterns(columns: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    return tuple(glob.escape(f"{table}.{column}") for table, column in sorted(columns))


def _write_files(
    db: sqlite3.Connection, files: Sequence[Path], settings: StoreSettings, withholding: Withholding
) -> tuple[dict[str, Written], list[str]]:
    """With the names of the tables that were not read."""
    written, unread, concealed = dict[str, Written](), list[str](), list[str]()
    for file in files:
        with naming_errors(source := Source(file, settings)):
            for grid in grids(source):
                if grid.is_hidden:
                    note(grid, 0, "it is hidden, and was left out")
                    concealed.append(grid.name)
                elif not is_wanted(name := _free_name(grid, [*written, *unread]), settings):
                    unread.append(name)
                elif layout := find_layout(grid):
                    written[name] = write_grid(db, name, grid, layout, withholding)
                else:
                    note(grid, 0, "it is empty, and was left out")
    for name in concealed:
        if _is_free(name, [*written, *unread]):
            unread.append(name)
    for name in unread:
        # The settings may still name it.
        db.execute(f"CREATE TABLE {quoted(name)} (unread)")
    return written, unread


def _is_free(name: str, taken: Iterable[str]) -> bool:
    return name.casefold() not in map(str.casefold, taken) and not name.lower().startswith("sqlite_")


def _free_name(grid: Grid, taken: Sequence[str]) -> str:
    grid.point_at(0)
    names = [grid.name, f"{file_stem(grid.source.path)} {grid.sheet}"] if grid.sheet else [grid.name]
    for name in names:
        if _is_free(name, taken):
            return name
    raise BadRecordError(f"the table's name, {quote(grid.name)}, is taken or reserved: rename the file or sheet")


def _with_keys(db: sqlite3.Connection, tables: dict[str, sql.Table], settings: TablesSettings) -> dict[str, sql.Table]:
    own = {name: mapping for name, mapping in settings.mapping.items() if name in tables}
    tables = with_configured_keys(tables, TablesSettings(mapping=own))
    if not settings.infer_keys:
        return tables
    with _connected(db) as connection:
        return infer_keys(connection, tables)


def _connected(db: sqlite3.Connection) -> sa.Connection:
    return sa.create_engine("sqlite://", creator=lambda: db, poolclass=sa.StaticPool).connect()


def _write_years(
    db: sqlite3.Connection,
    tables: Mapping[str, sql.Table],
    written: Mapping[str, Written],
    hidden: set[tuple[str, str]],
    settings: StoreSettings,
) -> Iterator[sql.Table]:
    for name, table in tables.items():
        shown = {column for column in table.columns if (name, column) not in hidden}
        series = find_series(table, written[name].figures & shown - {*table.key})
        taken = (each for (each,) in db.execute("SELECT name FROM sqlite_master").fetchall())
        if series and _is_free(series.name, taken) and is_wanted(series.name, settings):
            labelling = [
                column for column in labelling_columns(table, series, written[name].figures) if column in shown
            ]
            key = table.key or next(((column,) for column in labelling[:1] if _is_unique(db, table, column)), ())
            tell(f"{quote(name)} has a column for each year, so {quote(series.name)} gives them as rows too.")
            yield write_series(db, table, series, labelling, key)


def _named_by_key(
    series: sql.Table, tables: Mapping[str, sql.Table], hidden: set[tuple[str, str]]
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """In a table of towns by year, a row is called by its town, unless another column gives a name."""
    for key in series.foreign_keys:
        wide = tables[key.table]
        shown = [column for column in wide.columns if (wide.name, column) not in hidden]
        is_text = all(column in shown and wide.columns[column].type == "text" for column in key.referred)
        if is_text and not name_columns(wide, shown, lambda _: True):
            yield wide.name, key.referred


def _is_unique(db: sqlite3.Connection, table: sql.Table, column: str) -> bool:
    return bool(
        db.execute(f"SELECT count(DISTINCT {quoted(column)}) FROM {quoted(table.name)}").fetchone()[0] == table.rows
    )


def _index(db: sqlite3.Connection, tables: dict[str, sql.Table]) -> None:
    wanted = {(table.name, table.key) for table in tables.values() if table.key}
    for table in tables.values():
        for key in table.foreign_keys:
            wanted |= {(table.name, key.columns), (key.table, key.referred)}
    for number, (name, columns) in enumerate(sorted(wanted)):
        # No file or sheet has a slash in its name. A unique index would declare a key.
        db.execute(f'CREATE INDEX "key/{number}" ON {quoted(name)} ({", ".join(map(quoted, columns))})')
    db.executescript("PRAGMA analysis_limit = 1000; ANALYZE")
