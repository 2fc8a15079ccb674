"""Reads a database's tables, views and declared keys."""

import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.reflection import ObjectKind

from graph_service.settings import TablesSettings
from graph_service.stores.relational.dialects import raw
from graph_service.stores.sql.database import Database
from graph_service.stores.sql.tables import Column, ForeignKey, Table
from jev_graph import InvalidArgumentError
from service_runtime.spelling import quote, unknown

# A larger table's size is the database's estimate, where it has one.
COUNTED_ROWS = 200_000
_ONE = raw("1")


def fits(name: str, pattern: str) -> bool:
    return name.casefold() == pattern.casefold() or fnmatchcase(name.casefold(), pattern.casefold())


@dataclass
class Reflection:
    """`notes` say what was left out or changed, and why."""

    connection: sa.Connection
    database: Database
    notes: list[str] = field(default_factory=list)

    def tables(self, settings: TablesSettings) -> dict[str, Table]:
        inspector = sa.inspect(self.connection)
        with warnings.catch_warnings():
            # They are about types and constraints that SQLAlchemy could not recreate, which we never do.
            warnings.simplefilter("ignore", sa.exc.SAWarning)
            places = _chosen(list(self._places(inspector, settings)), settings)
            found: dict[str, tuple[Table, Sequence[Any]]] = {}
            for schema in dict.fromkeys(place.schema for place in places):
                found |= self._read(inspector, schema, [place for place in places if place.schema == schema])
        tables = {label: table for label, (table, _) in sorted(found.items())}
        return {
            label: replace(table, foreign_keys=tuple(dict.fromkeys(self._keys(table, found[label][1], tables))))
            for label, table in tables.items()
        }

    def _places(self, inspector: sa.Inspector, settings: TablesSettings) -> Iterator[Table]:
        backend = self.database.backend
        for schema in settings.schemas or backend.schemas(self.connection):
            internal = backend.internal_tables(self.connection, schema)
            views = set(inspector.get_view_names(schema))
            if self.connection.dialect.name == "postgresql":
                views |= {*inspector.get_materialized_view_names(schema)}
            for name in sorted({*inspector.get_table_names(schema), *views} - internal):
                yield Table(name, name, {}, 0, schema, is_view=name in views)

    def _described(self, inspector: sa.Inspector, schema: str | None, names: list[str]) -> list[Mapping[Any, Any]]:
        wanted: dict[str, Any] = {"schema": schema, "filter_names": names, "kind": ObjectKind.ANY}
        parts: list[Mapping[Any, Any]] = [inspector.get_multi_columns(**wanted)]
        for read in (
            inspector.get_multi_pk_constraint,
            inspector.get_multi_foreign_keys,
            inspector.get_multi_table_comment,
        ):
            try:
                parts.append(read(**wanted))
            except NotImplementedError:
                parts.append({})
        return parts

    def _read(
        self, inspector: sa.Inspector, schema: str | None, places: Sequence[Table]
    ) -> dict[str, tuple[Table, Sequence[Any]]]:
        """Each table, with its foreign keys as SQLAlchemy gives them."""
        backend, connection = self.database.backend, self.connection
        try:
            columns, keys, foreign, comments = self._described(inspector, schema, [place.name for place in places])
        except sa.exc.DBAPIError as error:
            connection.rollback()
            if len(places) == 1:
                self.notes.append(f"{quote(places[0].label)} is left out: {self.database.reason(error)}")
                return {}
            return {k: v for place in places for k, v in self._read(inspector, schema, [place]).items()}
        estimates, found = backend.estimates(connection, schema), {}
        for place in places:
            at = schema, place.name
            declared = (
                Column(c["name"], backend.column_type(c["type"]), c.get("nullable", True), c.get("comment") or "")
                for c in columns.get(at, ())
            )
            table = replace(place, columns={column.name: column for column in declared})
            key = _spelt(keys.get(at, {}).get("constrained_columns") or (), table)
            table = replace(table, key=key or (), comment=comments.get(at, {}).get("text") or "")
            try:
                found[table.label] = self._measured(table, estimates.get(table.name, 0)), foreign.get(at, ())
            except sa.exc.DBAPIError as error:
                connection.rollback()
                self.notes.append(f"{quote(table.label)} is left out: {self.database.reason(error)}")
        return found

    def _measured(self, table: Table, estimate: int) -> Table:
        """Raises if the table cannot be read."""
        backend, connection, rows = self.database.backend, self.connection, table.sql()
        connection.execute(sa.select(*rows.c or [sa.text("*")]).select_from(rows).where(sa.false()))
        if estimate <= COUNTED_ROWS:
            # A view may take as long to count as to read.
            counted = sa.select(_ONE).select_from(rows).limit(COUNTED_ROWS).subquery()
            estimate = (
                connection.scalar(sa.select(sa.func.count()).select_from(counted if table.is_view else rows)) or 0
            )
        table = replace(table, rows=estimate)
        # SQLite lets a primary key be null.
        nulls = [rows.c[name].is_(None) for name in table.key if table.columns[name].nullable]
        if nulls and connection.scalar(sa.select(_ONE).select_from(rows).where(sa.or_(*nulls)).limit(1)):
            table = replace(table, key=())
        row_id = None if table.is_view else backend.row_id
        if row_id and not _spelt([row_id[0]], table) and backend.has_row_id(connection, table.schema, table.name):
            table = replace(table, row_id=Column(*row_id, nullable=False))
        return table

    def _keys(self, table: Table, declared: Sequence[Any], tables: Mapping[str, Table]) -> Iterator[ForeignKey]:
        for key in declared:
            named = [t for t in tables.values() if t.name.casefold() == key["referred_table"].casefold()]
            schema = key["referred_schema"]
            named = [t for t in named if schema in (None, t.schema)]
            default = self.connection.dialect.default_schema_name
            parent = min(named, key=lambda t: (t.name != key["referred_table"], t.schema != default), default=None)
            columns = _spelt(key["constrained_columns"], table)
            if parent is None or not columns:
                continue
            if len(referred := _spelt(key["referred_columns"], parent) or ()) == len(columns):
                yield ForeignKey(columns, parent.label, referred)
            elif len(parent.key) == len(columns):
                yield ForeignKey(
                    columns, parent.label, parent.key, "repaired" if key["referred_columns"] else "declared"
                )
            else:
                self.notes.append(f"{quote(table.label)} declares a key to columns that {quote(parent.label)} lacks")


def _spelt(names: Sequence[str], table: Table) -> tuple[str, ...] | None:
    """As the table spells them, since SQLite's keys may use another case. None if it lacks one."""
    folded = {name.casefold(): name for name in table.columns} | {name: name for name in table.columns}
    found = tuple(folded.get(name) or folded.get(name.casefold(), "") for name in names)
    return found if all(found) else None


def _chosen(places: list[Table], settings: TablesSettings) -> list[Table]:
    """Those that the settings choose, each with its label."""

    def named(place: Table, pattern: str) -> bool:
        return fits(place.name, pattern) or fits(f"{place.schema}.{place.name}", pattern)

    # A misspelt exclusion would show what it was meant to keep out.
    for key, patterns in (("include", settings.include), ("exclude", settings.exclude)):
        for pattern in patterns:
            if not any(named(place, pattern) for place in places):
                problem = unknown("table", pattern, (place.name for place in places))
                raise InvalidArgumentError("INVALID_CONFIG", f"store.tables.{key}: {problem}")
    places = [place for place in places if any(named(place, pattern) for pattern in settings.include or ["*"])]
    places = [place for place in places if not any(named(place, pattern) for pattern in settings.exclude)]
    uses = Counter(place.name for place in places)
    return [replace(p, label=f"{p.schema}.{p.name}") if uses[p.name] > 1 else p for p in places]
