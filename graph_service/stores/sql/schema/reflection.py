"""Reads a database's tables, views and declared keys."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

import sqlalchemy as sa
from sqlalchemy.engine.reflection import ObjectKind

from graph_service.access.judging import fits
from graph_service.settings import TablesSettings
from graph_service.stores.relational.dialects import Sql, raw
from graph_service.stores.sql.database import Database
from graph_service.stores.sql.schema.tables import Column, ForeignKey, Origin, Quirks, Table
from jev_graph import InvalidArgumentError
from service_runtime.language.spelling import quote, unknown

# A larger table's size is the database's estimate, where it has one.
COUNTED_ROWS = 200_000
_ONE = raw("1")


@dataclass
class Reflection:
    """`notes` say what was left out or changed, and why."""

    connection: sa.Connection
    database: Database
    notes: list[str] = field(default_factory=list)
    _quirks: dict[str | None, Quirks] = field(default_factory=dict)

    def tables(self, settings: TablesSettings) -> dict[str, Table]:
        inspector = sa.inspect(self.connection)
        with warnings.catch_warnings():
            # They are about types and constraints that SQLAlchemy could not recreate, which we never do.
            warnings.simplefilter("ignore", sa.exc.SAWarning)
            places = _chosen(list(self._places(inspector, settings)), settings)
            found: dict[str, tuple[Table, Sequence[Any]]] = {}
            for schema in dict.fromkeys(place.schema for place in places):
                self._quirks[schema] = self.database.backend.quirks(self.connection, schema)
                found |= self._read(inspector, schema, [place for place in places if place.schema == schema])
        tables = {label: table for label, (table, _) in sorted(found.items())}
        by_name: dict[str, list[Table]] = {}
        for table in tables.values():
            by_name.setdefault(table.name.casefold(), []).append(table)
        return {label: self._with_keys(table, found[label][1], by_name) for label, table in tables.items()}

    def _places(self, inspector: sa.Inspector, settings: TablesSettings) -> Iterator[Table]:
        backend = self.database.backend
        for schema in settings.schemas or backend.schemas(self.connection):
            internal = backend.internal_tables(self.connection, schema)
            views = set(inspector.get_view_names(schema))
            if self.connection.dialect.name == "postgresql":
                views |= {
                    *inspector.get_materialized_view_names(schema),
                    *cast(Any, inspector).get_foreign_table_names(schema),
                }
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
        backend, connection, quirks = self.database.backend, self.connection, self._quirks[schema]
        columns: Mapping[Any, Any] = {}
        keys, foreign, comments = columns, columns, columns
        try:
            columns, keys, foreign, comments = self._described(inspector, schema, [place.name for place in places])
        except sa.exc.DBAPIError as error:
            connection.rollback()
            if len(places) > 1:
                return {k: v for place in places for k, v in self._read(inspector, schema, [place]).items()}
            # MySQL describes no table to a user who may read only some of its columns.
            if places[0].name not in quirks.columns:
                self.notes.append(f"{quote(places[0].label)} is left out: {self.database.reason(error)}")
                return {}
        estimates, found = backend.estimates(connection, schema), {}
        for place in places:
            at, listed = (schema, place.name), quirks.columns.get(place.name, {})
            declared = {each["name"]: self._column(each, listed) for each in columns.get(at, ())}
            table = replace(place, columns=declared or listed)
            try:
                table = self._readable(table)
                key = _spelt(keys.get(at, {}).get("constrained_columns") or (), table)
                table = replace(table, key=key or (), comment=comments.get(at, {}).get("text") or "")
                found[table.label] = self._measured(table, estimates.get(table.name, 0)), foreign.get(at, ())
            except sa.exc.DBAPIError as error:
                connection.rollback()
                self.notes.append(f"{quote(table.label)} is left out: {self.database.reason(error)}")
        return found

    def _column(self, described: Mapping[str, Any], listed: Mapping[str, Column]) -> Column:
        name, declared = described["name"], described["type"]
        is_shape = name in listed and listed[name].type == "shape"
        collation = listed[name].collation if name in listed else ""
        order = tuple(declared.enums) if isinstance(declared, sa.Enum) else ()
        kind = "shape" if is_shape else self.database.backend.column_type(declared)
        return Column(name, kind, described.get("nullable", True), described.get("comment") or "", order, collation)

    def _readable(self, table: Table) -> Table:
        """With only the columns that the user is granted. Raises if there are none."""

        def attempt(names: Iterable[str]) -> sa.exc.DBAPIError | None:
            rows = table.sql(())
            columns: list[Sql] = [sa.column(sa.quoted_name(name, True)) for name in names]
            try:
                self.connection.execute(sa.select(*columns or [raw("*")]).select_from(rows).where(sa.false()))
            except sa.exc.DBAPIError as error:
                self.connection.rollback()
                return error
            return None

        if (refusal := attempt(table.columns)) is None:
            return table
        is_denied = self.database.backend.failure(refusal.orig or refusal) == "denied"
        if not (granted := {name: each for name, each in table.columns.items() if is_denied and not attempt([name])}):
            raise refusal
        self.notes.append(
            f"{quote(table.label)} has {len(table.columns) - len(granted)} more columns, which may not be read"
        )
        return replace(table, columns=granted)

    def _exists(self, rows: sa.FromClause, *tests: sa.ColumnElement[bool]) -> bool:
        return self.connection.scalar(sa.select(_ONE).select_from(rows).where(*tests).limit(1)) is not None

    def _measured(self, table: Table, estimate: int) -> Table:
        """Raises if the table cannot be read."""
        backend, connection, rows = self.database.backend, self.connection, table.sql(table.key)
        if backend.scans:
            return replace(table, rows=self._size_without_a_scan(table))
        if estimate <= COUNTED_ROWS:
            # A view may take as long to count as to read.
            counted = sa.select(_ONE).select_from(rows).limit(COUNTED_ROWS).subquery() if table.is_view else rows
            estimate = connection.scalar(sa.select(sa.func.count()).select_from(counted)) or 0
        table = replace(table, rows=estimate)
        # SQLite lets a primary key be null.
        nulls = [rows.c[name].is_(None) for name in table.key if table.columns[name].nullable]
        if nulls and self._exists(rows, sa.or_(*nulls)):
            table = replace(table, key=())
        if table.key and table.name in self._quirks[table.schema].parents and self._repeats_its_key(table):
            self.notes.append(f"{quote(table.label)} has no key: the tables that inherit it repeat its values")
            table = replace(table, key=())
        row_id = None if table.is_view else backend.row_id
        if row_id and not _spelt([row_id[0]], table) and backend.has_row_id(connection, table.schema, table.name):
            table = replace(table, row_id=Column(*row_id, nullable=False))
        return self._with_small_numbers(table) if backend.counts_in_booleans else table

    def _size_without_a_scan(self, table: Table) -> int:
        """Statistics that are stale or absent must not make a large table pass for a small one."""
        if (estimate := self.database.backend.estimate(self.connection, table)) > COUNTED_ROWS:
            return estimate
        # Rows with no columns fill no page, so a limit would not see them before the scan had ended.
        first = sa.select(table.sql().c[0]).limit(COUNTED_ROWS + 1).subquery()
        return int(self.connection.execute(sa.select(sa.func.count(), sa.func.count(first.c[0]))).all()[0][0])

    def _repeats_its_key(self, table: Table) -> bool:
        rows = table.sql()
        groups = sa.select(_ONE).select_from(rows).group_by(*(rows.c[name] for name in table.key))
        try:
            return self._exists(groups.having(sa.func.count() > 1).subquery())
        except sa.exc.DBAPIError:
            self.connection.rollback()
            return True

    def _with_small_numbers(self, table: Table) -> Table:
        """A boolean column is one of numbers if its first rows hold more than 0 and 1."""
        columns, rows = dict(table.columns), table.sql()
        for name in (name for name, column in table.columns.items() if column.type == "boolean"):
            first = sa.select(rows.c[name]).limit(COUNTED_ROWS).subquery()
            if self._exists(first, first.c[name].not_in([raw("0"), _ONE])):
                columns[name] = replace(columns[name], type="integer")
        return replace(table, columns=columns)

    def _with_keys(self, table: Table, declared: Sequence[Any], by_name: Mapping[str, list[Table]]) -> Table:
        dialect, keys, unlinked = self.connection.dialect, list[ForeignKey](), set[str]()
        quirks = self._quirks[table.schema]
        # A key does not bind the tables that inherit its own.
        enforces = self.database.backend.enforces_keys and table.name not in quirks.parents
        for key in declared:
            if not (columns := _spelt(key["constrained_columns"], table)):
                continue
            name, own = key["referred_table"], (table.name, key.get("name"))
            schema = quirks.referred_schemas.get(own) or key["referred_schema"] or dialect.default_schema_name
            named = [t for t in by_name.get(name.casefold(), ()) if t.schema in (None, schema)]
            # Some databases keep a key's table in the case that it was typed in.
            named = [t for t in named if t.name == name] or ([] if dialect.name == "postgresql" else named)
            referred = _spelt(key["referred_columns"], named[0]) or () if named else ()
            if len(referred) == len(columns):
                enforced = enforces and own not in quirks.unchecked
                keys.append(ForeignKey(columns, named[0].label, referred, enforced=enforced))
            elif dialect.name != "sqlite":
                # It refers to what is not read, and so to no other table, however like.
                unlinked.update(columns)
            elif named and len(named[0].key) == len(columns):
                origin: Origin = "repaired" if key["referred_columns"] else "declared"
                keys.append(ForeignKey(columns, named[0].label, named[0].key, origin))
            elif named:
                self.notes.append(f"{quote(table.label)} declares a key to columns that {quote(named[0].label)} lacks")
        return replace(table, foreign_keys=tuple(dict.fromkeys(keys)), unlinked=frozenset(unlinked))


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
