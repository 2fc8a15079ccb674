"""What a store of tables tells of them. It holds no hidden column, and no key that has one."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Reference:
    """`columns` hold values of the columns `referred` of the nodes with `label`."""

    columns: tuple[str, ...]
    label: str
    referred: tuple[str, ...]


@dataclass(frozen=True)
class TableKeys:
    """`columns` gives each one's declared type, in the table's order. `relations` gives each foreign key's type."""

    columns: Mapping[str, str]
    key: tuple[str, ...] = ()
    relations: Mapping[Reference, str] = field(default_factory=dict)


@dataclass(frozen=True)
class LinkKeys(TableKeys):
    """A table whose rows are the edges of `type`."""

    type: str = ""
    src: Reference = Reference((), "", ())
    dst: Reference = Reference((), "", ())


@dataclass(frozen=True)
class Keys:
    """`tables` are by label. No node has two edges of a type in `one_out` leaving it."""

    dialect: str = ""
    tables: Mapping[str, TableKeys] = field(default_factory=dict)
    one_out: frozenset[str] = frozenset()
