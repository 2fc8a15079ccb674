"""A database's tables and keys."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import sqlalchemy as sa
from sqlalchemy.dialects import mysql

# As declared. A SQLite column can hold anything all the same, and is "any" if it declares nothing.
# An "instant" is a timestamp with a zone, "caseless" is text that ignores case, and "bits" are a whole number.
ColumnType: TypeAlias = Literal[
    "integer",
    "real",
    "single",
    "decimal",
    "text",
    "uuid",
    "date",
    "timestamp",
    "instant",
    "interval",
    "bits",
    "caseless",
    "json",
    "shape",
    "boolean",
    "blob",
    "nested",
    "other",
    "any",
    "row id",
]
# A key is "repaired" if it was declared to a column that its values are not in.
Origin: TypeAlias = Literal["declared", "configured", "inferred", "repaired"]

NUMERIC: frozenset[ColumnType] = frozenset({"integer", "real", "single", "decimal"})
DATED: frozenset[ColumnType] = frozenset({"date", "timestamp", "instant"})


@dataclass(frozen=True)
class Column:
    """An enum's values are its `order`."""

    name: str
    type: ColumnType
    nullable: bool = True
    comment: str = ""
    order: tuple[str, ...] = ()
    # Known only of a database that refuses to compare text of two collations.
    collation: str = ""


@dataclass(frozen=True)
class Quirks:
    """What a database's catalog says of a schema and SQLAlchemy does not, by table.

    `columns` are all that the user may know of. The rows of `parents` include those of the tables that inherit them.
    The other two go by a foreign key's table and name. Old rows may break a key that is `unchecked`.
    """

    columns: Mapping[str, Mapping[str, Column]] = field(default_factory=dict)
    parents: Collection[str] = ()
    referred_schemas: Mapping[tuple[str, str], str] = field(default_factory=dict)
    unchecked: Collection[tuple[str, str]] = ()


@dataclass(frozen=True)
class ForeignKey:
    """`columns` hold values of the columns `referred` of the table whose label is `table`.

    It is `enforced` if the database has made sure of that.
    """

    columns: tuple[str, ...]
    table: str
    referred: tuple[str, ...]
    origin: Origin = "declared"
    enforced: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Table:
    """`label` is its name, after its schema's where two tables share one. `rows` may be the database's estimate.

    `key` is empty if no columns are known to tell its rows apart, though the database's own `row_id` may.
    No key is to be inferred for a column in `unlinked`. With a `percent`, only about that share of its rows is read.
    """

    label: str
    name: str
    columns: Mapping[str, Column]
    rows: int
    schema: str | None = None
    key: tuple[str, ...] = ()
    key_origin: Origin = "declared"
    foreign_keys: tuple[ForeignKey, ...] = ()
    unlinked: frozenset[str] = frozenset()
    is_view: bool = False
    comment: str = ""
    row_id: Column | None = None
    percent: float | None = None

    def sql(self, only: Iterable[str] | None = None) -> sa.FromClause:
        """A new alias each time. Its columns have no types, so values come as the driver gives them."""
        names = [*(self.columns if only is None else only), *([self.row_id.name] if self.row_id else [])]
        columns: list[sa.ColumnClause[Any]] = [sa.column(sa.quoted_name(name, True)) for name in names]
        schema = self.schema and sa.quoted_name(self.schema, True)
        table = sa.table(sa.quoted_name(self.name, True), *columns, schema=schema)
        percent: sa.ColumnClause[Any] = sa.literal_column(f"{self.percent or 0:f}")
        return table.alias() if self.percent is None else table.tablesample(sa.func.bernoulli(percent))


def refers(
    dialect: str, own: sa.ColumnElement[Any], own_type: ColumnType, to: sa.ColumnElement[Any], to_type: ColumnType
) -> sa.ColumnElement[bool]:
    """That a foreign key's value is a referred one. Across types they are compared as text: "7" refers to 7."""
    if dialect == "sqlite" or own_type == to_type != "other" or {own_type, to_type} <= NUMERIC:
        return own == to
    if dialect == "mysql":
        # A cast has the connection's collation, which may clash with a column's. This takes the column's.
        own, to = (side if kind == "text" else sa.func.concat(side) for side, kind in ((own, own_type), (to, to_type)))
        return own == to
    own_text = own if own_type == "text" else sa.cast(own, sa.String())
    to_text = to if to_type == "text" else sa.cast(to, sa.String())
    return sa.func.lower(own_text) == sa.func.lower(to_text) if to_type == "caseless" else own_text == to_text


def joins(
    dialect: str, key: ForeignKey, child: Table, own: sa.FromClause, parent: Table, to: sa.FromClause
) -> sa.ColumnElement[bool]:
    """That the row `own` refers to the row `to`."""
    tests = []
    for one, other in zip(key.columns, key.referred, strict=True):
        column, referred, value = child.columns[one], parent.columns[other], own.c[one]
        if column.collation and referred.collation and column.collation != referred.collation:
            tests.append(sa.cast(value, mysql.CHAR(charset="utf8mb4")).collate("utf8mb4_bin") == to.c[other])
        else:
            tests.append(refers(dialect, value, column.type, to.c[other], referred.type))
    return sa.and_(*tests)
