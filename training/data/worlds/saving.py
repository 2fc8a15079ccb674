"""A world as the files that the product opens."""

from collections.abc import Collection
from itertools import cycle
from pathlib import Path
from typing import Any

from training.data.saving import SavedTable, save_graph, save_tables, stored
from training.data.worlds.gold import Gold, column_type
from training.data.worlds.rows import Row, Rows
from training.data.worlds.shorthand import grain, metric_column, tables_of
from training.data.worlds.spec import Spec

_SQL_TYPES = {"INT64": "INTEGER", "DOUBLE": "REAL", "STRING": "TEXT"}


def save_database(path: Path, spec: Spec, rows: Rows, gold: Gold | None = None) -> Path:
    """With `gold`, each definition is a column too, with values like those that it computes."""
    filled = {alias: [dict(row) for row in own] for alias, own in rows.tables.items()}
    for title, definition in spec.definitions.items() if gold else ():
        alias, name = (
            (definition.alias, definition.names[0]) if definition.alias else (grain(title, spec), metric_column(title))
        )
        joined = " JOIN ".join(reversed(tables_of(title, spec)))
        values = [row[0] for row in gold.rows(f"SELECT {title} FROM {joined}")] if gold and definition.alias else [1.5]
        for row, value in zip(filled[alias], cycle(values or [None])):
            row[name] = float(value) if type(value).__name__ == "Decimal" else value
    tables = {}
    for alias, table in spec.tables.items():
        kinds = {name: column_type(filled[alias], name) for name in filled[alias][0]}
        parents = {name: spec.tables[column.target] for name, column in table.columns.items() if column.target}
        tables[table.names[0]] = SavedTable(
            {name: _SQL_TYPES.get(kind, kind) for name, kind in kinds.items()},
            [table.key] if table.key else [],
            {name: (parent.names[0], parent.key or "") for name, parent in parents.items()},
            filled[alias],
        )
    return save_tables(path, tables)


def _present(row: Row) -> Row:
    return {key: value for key, value in row.items() if value is not None}


def save_property_graph(path: Path, spec: Spec, rows: Rows, turned: Collection[str] = (), bare: bool = False) -> Path:
    """The `turned` types point the other way. A `bare` graph has no labels, and its properties are edges."""
    nodes: dict[str, dict[str, Any]] = {}
    edges: list[dict[str, Any]] = []
    for label, own in rows.tables.items():
        for place, row in enumerate(own):
            node_id, properties = f"{label}:{place}", _present(row)
            name = properties.pop("name", next(iter(properties.values())) if bare else "")
            nodes[node_id] = {"id": node_id, "name": str(stored(name))}
            nodes[node_id] |= {} if bare else {"labels": [label], "properties": properties}
            for key, value in properties.items() if bare else ():
                nodes[f"={value}"] = {"id": f"={value}", "name": str(value)}
                edges.append({"type": key, "src": node_id, "dst": f"={value}"})
    for name, found in rows.edges.items():
        for edge in found:
            src, dst = (f"{label}:{place}" for label, place in (edge[:2][::-1] if name in turned else edge[:2]))
            edges.append(
                {"type": name, "src": src, "dst": dst, "properties": {} if bare else _present(edge.properties)}
            )
    return save_graph(path, nodes.values(), edges)
