"""Writes rows as a SQLite database, and nodes and edges as a graph file."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any


@dataclass
class SavedTable:
    """`columns` gives each one's SQL type. `references` gives a foreign key's table and column."""

    columns: dict[str, str]
    key: Sequence[str] = ()
    references: dict[str, tuple[str, str]] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)


def _quoted(*names: str) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in names)


def stored(value: Any) -> Any:
    return str(value) if isinstance(value, date) else value


def save_tables(path: Path, tables: Mapping[str, SavedTable]) -> Path:
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        for name, table in tables.items():
            parts = [f"{_quoted(column)} {kind}" for column, kind in table.columns.items()]
            parts += [f"PRIMARY KEY ({_quoted(*table.key)})"] * bool(table.key)
            for column, (parent, referred) in table.references.items():
                parts.append(f"FOREIGN KEY ({_quoted(column)}) REFERENCES {_quoted(parent)} ({_quoted(referred)})")
            connection.execute(f"CREATE TABLE {_quoted(name)} ({', '.join(parts)})")
            rows = ([stored(row.get(column)) for column in table.columns] for row in table.rows)
            marks = ", ".join("?" * len(table.columns))
            connection.executemany(f"INSERT OR IGNORE INTO {_quoted(name)} VALUES ({marks})", rows)
    return path


def save_graph(path: Path, nodes: Iterable[Mapping[str, Any]], edges: Iterable[Mapping[str, Any]]) -> Path:
    graph = {"version": 1, "nodes": list(nodes), "edges": list(edges)}
    path.write_text(json.dumps(graph, default=stored, ensure_ascii=False), encoding="utf-8")
    return path
