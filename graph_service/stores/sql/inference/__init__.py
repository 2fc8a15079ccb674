"""Infers the keys that a schema does not declare, from names and from which values are contained in which."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import sqlalchemy as sa

from graph_service.ingest.notices import tell
from graph_service.stores.sql.inference.composite import with_composite_keys
from graph_service.stores.sql.inference.foreign import Linker
from graph_service.stores.sql.inference.primary import find_identifiers, with_late_key
from graph_service.stores.sql.inference.probe import Probe
from graph_service.stores.sql.schema.tables import ForeignKey, Table

# Shares of a declared key's values: too few in the column that it names, and enough in that table's key.
_BROKEN, _MENDED = 0.5, 0.9


def infer_keys(
    connection: sa.Connection, tables: Mapping[str, Table], scans: bool = False, warn: Callable[[str], None] = tell
) -> dict[str, Table]:
    """Only reads, and if the database `scans`, no large table whole. What a failed statement hid is left uninferred."""
    probe = Probe(connection, tables, scans)
    identifiers = find_identifiers(probe, tables)
    found = {
        label: replace(table, key=identifiers[label].key, key_origin="inferred")
        if not table.key and identifiers[label].key
        else table
        for label, table in tables.items()
    }
    linker = Linker(probe, found, identifiers)
    for label, table in found.items():
        given = [_repaired(probe, table, key, found) for key in table.foreign_keys]
        found[label] = replace(table, foreign_keys=(*given, *linker.foreign_keys(table)))
    found = with_composite_keys(probe, found)
    referred = {(key.table, key.referred) for table in found.values() for key in table.foreign_keys}
    found = {label: with_late_key(probe, table, identifiers[label], referred) for label, table in found.items()}
    if probe.is_cut:
        warn(
            f"inferring keys stopped after {probe.seconds} s, so relations may be missing: choose fewer tables with "
            "store.tables.include, or name the keys in store.tables.mapping and set store.tables.infer_keys to false"
        )
    return found


def _repaired(probe: Probe, child: Table, key: ForeignKey, tables: Mapping[str, Table]) -> ForeignKey:
    parent = tables.get(key.table)
    if key.origin != "declared" or parent is None or parent.key == key.referred or len(parent.key) != len(key.columns):
        return key
    if parent.label == child.label and parent.key == key.columns:
        return key
    exists = set(key.referred) <= parent.columns.keys()
    declared = probe.share(child, key.columns, parent, key.referred) if exists else 0
    if declared is None or declared >= _BROKEN:
        return key
    if (probe.share(child, key.columns, parent, parent.key) or 0) < _MENDED:
        return key
    return replace(key, referred=parent.key, origin="repaired", enforced=False)
