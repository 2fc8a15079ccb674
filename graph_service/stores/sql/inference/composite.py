"""Foreign keys of several columns, which are found by having the same names as the columns that they refer to."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from graph_service.stores.sql.inference.names import column_name
from graph_service.stores.sql.inference.probe import Probe
from graph_service.stores.sql.schema.tables import ForeignKey, Table
from service_runtime.language.text import identifier_words

_WIDTHS = (2, 3, 4)
_LEAST_SHARE = 0.95


def with_composite_keys(probe: Probe, tables: Mapping[str, Table]) -> dict[str, Table]:
    spelled = {label: {_plain(column): column for column in table.columns} for label, table in tables.items()}
    keys = [(parent, key, [*map(_plain, key)]) for parent in tables.values() for key in _possible_keys(parent)]
    found = dict(tables)
    for label, child in tables.items():
        options = [
            (parent, ForeignKey(tuple(spelled[label][name] for name in names), parent.label, key, "inferred"))
            for parent, key, names in keys
            if parent is not child and all(name in spelled[label] for name in names)
        ]
        # The widest key says the most, and of equals, the smallest table is the one that the others add to.
        for parent, key in sorted(options, key=lambda option: (-len(option[1].columns), option[0].rows)):
            if _is_open(found[label], key) and _holds(probe, child, parent, key):
                kept = (other for other in found[label].foreign_keys if not _is_part(other, key))
                found[label] = replace(child, foreign_keys=(*kept, key))
    return found


def _plain(column: str) -> str:
    return "".join(identifier_words(column))


def _possible_keys(table: Table) -> Iterator[tuple[str, ...]]:
    """A table with no key may have one in its first columns."""
    if len(table.key) > 1:
        yield table.key
    if table.key or table.is_view:
        return
    linked = {column for key in table.foreign_keys for column in key.columns}
    for width in _WIDTHS:
        first = tuple(table.columns)[:width]
        # Two tables that link the same things, or that both have a year and a month, need not refer to each other.
        if len(first) == width and any(column_name(column).marker for column in set(first) - linked):
            yield first


def _is_part(part: ForeignKey, key: ForeignKey) -> bool:
    return part.origin == "inferred" and set(part.columns) < set(key.columns)


def _is_open(child: Table, key: ForeignKey) -> bool:
    columns = set(key.columns)
    return columns.isdisjoint(child.unlinked) and not any(
        columns <= set(other.columns) or (other.origin != "inferred" and columns & set(other.columns))
        for other in child.foreign_keys
    )


def _holds(probe: Probe, child: Table, parent: Table, key: ForeignKey) -> bool:
    if (probe.share(child, key.columns, parent, key.referred) or 0) < _LEAST_SHARE:
        return False
    if not probe.is_unique(parent, key.referred):
        return False
    if key.referred != parent.key and probe.is_unique(parent, key.referred[:1]):
        return False
    # Tables with the same rows do not say which refers to which.
    return child.rows < parent.rows or not (set(key.columns) == set(child.key) or probe.is_unique(child, key.columns))
