"""What a store of tables tells of them. It holds no hidden column, and no key that has one."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from graph_service.query.tree import Kind

# With more columns in all, reading every table takes longer than a question may.
_WIDE = 500
DECLARED_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("integer", "real", "single", "decimal", "bits", "interval"), "number"),
    **dict.fromkeys(("date", "timestamp", "instant"), "date"),
    **dict.fromkeys(("text", "uuid", "caseless"), "text"),
    "boolean": "boolean",
}


@dataclass(frozen=True)
class Reference:
    """`columns` hold values of the columns `referred` of the nodes with `label`."""

    columns: tuple[str, ...]
    label: str
    referred: tuple[str, ...]


@dataclass(frozen=True)
class TableKeys:
    """`columns` gives each one's declared type, in the table's order. `relations` gives each foreign key's type.

    `orders` has the values of each enum, least first.
    """

    columns: Mapping[str, str]
    key: tuple[str, ...] = ()
    relations: Mapping[Reference, str] = field(default_factory=dict)
    schema: str | None = None
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict, kw_only=True)


@dataclass(frozen=True)
class LinkKeys(TableKeys):
    """A table whose rows are the edges of `type`."""

    type: str = ""
    src: Reference = Reference((), "", ())
    dst: Reference = Reference((), "", ())


@dataclass(frozen=True)
class Keys:
    """`tables` are by label. No node has two edges of a type in `one_out` leaving it, or in `one_in` entering it.

    `joins` has the labels at the ends of each type. The tables' profiles may be kept in a file named as `kept_at` is.

    A `converted` database was made of files such as CSV, so its dialect is not one that its users chose.
    """

    dialect: str = ""
    tables: Mapping[str, TableKeys] = field(default_factory=dict)
    one_out: frozenset[str] = frozenset()
    converted: bool = False
    one_in: frozenset[str] = frozenset()
    joins: Mapping[str, tuple[tuple[str, str], ...]] = field(default_factory=dict)
    kept_at: Path | None = None
    # What the store's `layout` was before its tables were read.
    layout: str | None = None
    # Why keys may be missing.
    warnings: tuple[str, ...] = ()

    @cached_property
    def width(self) -> int:
        return sum(len(table.columns) for table in self.tables.values())

    @property
    def is_wide(self) -> bool:
        return self.width > _WIDE

    @cached_property
    def by_owner(self) -> dict[str, TableKeys]:
        """By label or relation type."""
        return {t.type if isinstance(t, LinkKeys) else label: t for label, t in self.tables.items()}

    def declared_kind(self, owners: Collection[str], key: str) -> Kind | None:
        """Of a column of these labels or relation types."""
        tables = (self.by_owner[owner] for owner in owners if owner in self.by_owner)
        kinds = {DECLARED_KINDS.get(table.columns[key]) for table in tables if key in table.columns}
        return kinds.pop() if len(kinds) == 1 else None
