"""What inference asks of the data. A table that fits in its sample costs one statement."""

import time
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from graph_service.stores.sql.inference.names import column_name
from graph_service.stores.sql.schema.tables import NUMERIC, Column, Table, refers
from service_runtime.logs import log

# The samples of all tables share this many cells, which bounds memory and time on a wide schema.
_SAMPLED_CELLS = 600_000
_FEWEST_ROWS, _MOST_ROWS = 100, 2_000
# A longer text is prose, and no key.
_LONGEST_KEY = 200
# Proving uniqueness reads the whole table, which is too much to ask of a server that others use.
_MOST_ROWS_PROVED = 200_000
_EMBEDDED = ("sqlite", "duckdb")
# No statement starts after this long, so that many slow views cannot hold up the start. A cluster takes
# seconds over any statement.
_MOST_SECONDS, _MOST_CLUSTER_SECONDS = 20, 300
_MOST_DIGITS = 18


@dataclass(frozen=True)
class Values:
    """A column's distinct values in the first `rows` rows, of which `filled` have one. "7" and 7.0 are 7."""

    distinct: frozenset[Hashable]
    filled: int
    rows: int
    complete: bool

    @property
    def unique(self) -> bool:
        return len(self.distinct) == self.filled

    @cached_property
    def numbers(self) -> list[int]:
        """In order, or empty if text is the rule."""
        numbers = sorted(value for value in self.distinct if isinstance(value, int))
        return numbers if 2 * len(numbers) > len(self.distinct) else []

    @property
    def is_text(self) -> bool:
        return bool(self.distinct) and not self.numbers

    @property
    def is_run(self) -> bool:
        """Whether it counts up without a gap, as the keys of unrelated tables do."""
        return bool(self.numbers) and self.numbers[-1] - self.numbers[0] < len(self.numbers)


def _comparable(value: object) -> Hashable:
    if isinstance(value, str):
        is_number = value.isascii() and value.isdigit() and len(value) <= _MOST_DIGITS
        return int(value) if is_number and str(int(value)) == value else value
    if isinstance(value, float | Decimal):
        return int(value) if float(value).is_integer() else float(value)
    return value if isinstance(value, int | bytes) else str(value)


def _values(cells: Sequence[object], complete: bool) -> Values | None:
    """None for fractions and prose."""
    if any(type(cell) is float and not cell.is_integer() for cell in cells):
        return None
    given = set(cells) - {None}
    distinct = frozenset(given if set(map(type, given)) == {int} else map(_comparable, given - {""}))
    if any(type(value) is float or (type(value) is str and len(value) > _LONGEST_KEY) for value in distinct):
        return None
    return Values(distinct, len(cells) - cells.count(None) - cells.count(""), len(cells), complete)


def _may_be_key(column: Column, is_wide: bool) -> bool:
    if is_wide and column.type in ("real", "single"):
        # Few are keys, and a wide schema has thousands.
        return bool(column_name(column.name).marker)
    if column.type in ("blob", "other", "caseless"):
        return bool(column_name(column.name).marker) or not column.nullable
    return column.type not in ("boolean", "timestamp", "instant", "interval", "bits", "json", "shape", "nested")


class Probe:
    def __init__(self, connection: sa.Connection, tables: Mapping[str, Table], scans: bool = False) -> None:
        self._connection = connection
        self._scans = scans
        self._dialect = connection.dialect.name
        self.seconds = _MOST_CLUSTER_SECONDS if scans else _MOST_SECONDS
        self._deadline = time.monotonic() + self.seconds
        self.is_cut = False
        width = sum(len(table.columns) for table in tables.values())
        self._sample_rows = max(_FEWEST_ROWS, min(_MOST_ROWS, _SAMPLED_CELLS // max(width, 1)))
        self._proofs: dict[tuple[str, tuple[str, ...], bool], bool] = {}
        self._whole: dict[tuple[str, str], Values | None] = {}
        is_wide = self._sample_rows == _FEWEST_ROWS
        # Views last, since one may be slow.
        ordered = sorted(tables.values(), key=lambda table: table.is_view)
        self._samples = {
            table.label: self._sample(
                table, [c for c in table.columns.values() if _may_be_key(c, is_wide)], self._sample_rows
            )
            for table in ordered
        }

    def sample(self, table: Table) -> Mapping[str, Values]:
        """Of the columns whose values could be a key's."""
        return self._samples[table.label]

    def is_unique(self, table: Table, columns: tuple[str, ...], nulls: bool = False) -> bool:
        """Whether it is proved that no two rows agree in the columns, and, unless `nulls`, that all have them."""
        if columns == table.key:
            return True
        if len(columns) == 1 and (values := self._referred(table, columns[0])):
            if not values.unique or (values.filled < values.rows and not nulls):
                return False
            if values.complete:
                return True
        asked = table.label, columns, nulls
        if asked not in self._proofs:
            self._proofs[asked] = self._prove_unique(table, columns, nulls)
        return self._proofs[asked]

    def share(self, child: Table, columns: Sequence[str], parent: Table, referred: Sequence[str]) -> float | None:
        """How much of a sample of the child's distinct values the parent has. None if there are none to judge by."""
        own, to = self.sample(child).get(columns[0]), self._referred(parent, referred[0])
        if len(columns) == 1 and own and to:
            if own.distinct and (to.complete or own.distinct <= to.distinct):
                return len(own.distinct & to.distinct) / len(own.distinct)
            if not own.distinct and own.complete:
                return None
        if self._scans and parent.rows > _MOST_ROWS_PROVED:
            return None
        source, target = child.sql(), parent.sql()
        if self._scans:
            source = sa.select(*(source.c[name] for name in columns)).limit(_MOST_ROWS_PROVED).subquery()
        filled: list[sa.ColumnElement[bool]] = [source.c[name].is_not(None) for name in columns]
        filled += [source.c[name] != "" for name in columns if child.columns[name].type == "text"]
        first = sa.select(*(source.c[name] for name in columns)).where(*filled).limit(self._sample_rows).subquery()
        sampled = sa.select(first).distinct().cte()
        joined = [
            refers(self._dialect, sampled.c[name], child.columns[name].type, target.c[to], parent.columns[to].type)
            for name, to in zip(columns, referred, strict=True)
        ]
        if self._scans:
            # Each use of `sampled` would get other rows from a cluster.
            is_there = sa.exists().select_from(target).where(*joined).correlate(sampled)
            counts = sa.select(sa.func.count().filter(is_there), sa.func.count()).select_from(sampled)
        else:
            matched = sa.select(sampled).join(target, sa.and_(*joined)).distinct().subquery()
            counts = sa.select(
                *(sa.select(sa.func.count()).select_from(t).scalar_subquery() for t in (matched, sampled))
            )
        rows = self._rows(counts, child)
        if rows is None:
            return None
        found, asked = rows[0]
        return found / asked if asked else None

    def _referred(self, table: Table, column: str) -> Values | None:
        """A wide schema's samples are short, and a small table's whole column saves a statement for each referrer."""
        values = self.sample(table).get(column)
        if values is None or values.complete or not self._sample_rows < table.rows <= _MOST_ROWS:
            return values
        if (table.label, column) not in self._whole:
            self._whole[table.label, column] = self._sample(table, [table.columns[column]], _MOST_ROWS).get(column)
        return self._whole[table.label, column]

    def _prove_unique(self, table: Table, columns: tuple[str, ...], nulls: bool) -> bool:
        source = table.sql()
        chosen = sa.select(*(source.c[name] for name in columns))
        if self._dialect not in _EMBEDDED:
            if table.rows > _MOST_ROWS_PROVED:
                return False
            # Unless it was just counted, `rows` may be a stale estimate, and a view has none.
            if not self._scans and self._rows(chosen.offset(_MOST_ROWS_PROVED).limit(1), table) != []:
                return False
        missing = sa.or_(*(column.is_(None) for column in chosen.selected_columns))
        repeated = sa.func.count() > 1
        groups = chosen.group_by(*chosen.selected_columns)
        faults = groups.where(~missing).having(repeated) if nulls else groups.having(repeated | missing)
        return self._rows(faults.limit(1), table) == []

    def _sample(self, table: Table, columns: Sequence[Column], most: int) -> dict[str, Values]:
        source = table.sql(column.name for column in columns)

        def cell(column: Column) -> sa.ColumnElement[Any]:
            if column.type in NUMERIC or column.type == "blob":
                return source.c[column.name]
            bounds = (sa.literal_column(str(bound), sa.Integer) for bound in (1, _LONGEST_KEY + 1))
            return sa.func.substr(sa.cast(source.c[column.name], sa.String()), *bounds)

        rows = self._rows(sa.select(*map(cell, columns)).limit(most + 1), table) if columns else None
        if rows is None:
            return {}
        by_column = list(zip(*rows, strict=True)) or [()] * len(columns)
        found = {
            column.name: _values(cells, len(rows) <= most) for column, cells in zip(columns, by_column, strict=True)
        }
        return {name: values for name, values in found.items() if values}

    def _rows(self, statement: sa.Executable, table: Table) -> list[Sequence[Any]] | None:
        """None if the statement failed."""
        if time.monotonic() > self._deadline:
            if not self.is_cut:
                log.warning("inferring keys took too long, so some may be missing", seconds=self.seconds)
            self.is_cut = True
            return None
        try:
            return list(self._connection.execute(statement).all())
        except sa.exc.SQLAlchemyError as error:
            # The driver's message may quote a value.
            log.warning("a statement that infers keys failed", table=table.label, error=type(error).__name__)
            with suppress(sa.exc.SQLAlchemyError):
                self._connection.rollback()
            return None
