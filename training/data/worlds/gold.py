"""Runs labels on other makers' engines: SQL on DuckDB, and Cypher on Ladybug."""

from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

import duckdb

from training.data.worlds.rows import Row, Rows
from training.data.worlds.shorthand import plain_sql, with_periods
from training.data.worlds.spec import Spec, SpecError

# The first that fits.
_TYPES = ((bool, "BOOLEAN"), (int, "INT64"), (float, "DOUBLE"), (datetime, "TIMESTAMP"), (date, "DATE"))
_LADYBUG_BYTES = 2**28


def column_type(rows: Iterable[Row], name: str) -> str:
    values = [row[name] for row in rows if row[name] is not None]
    return next((sql for kind, sql in _TYPES if values and all(isinstance(each, kind) for each in values)), "STRING")


def _literal(value: Any) -> str:
    if value is None or isinstance(value, int | float):
        return "NULL" if value is None else repr(value)
    return "'" + str(value).replace("'", "''") + "'"


class Gold:
    """A node in a row is its id, "Label:place"."""

    def __init__(self, spec: Spec, rows: Rows) -> None:
        self._spec = spec
        self.connection: Any = _graph(spec, rows) if spec.is_graph else _tables(spec, rows)

    def rows(self, label: str) -> list[list[Any]]:
        try:
            if not self._spec.is_graph:
                return [list(row) for row in self.connection.execute(plain_sql(label, self._spec)).fetchall()]
            found = self.connection.execute(with_periods(label)).get_all()
        except Exception as error:
            raise SpecError(str(error).splitlines()[0]) from error
        return [[cell.get("node_id") if isinstance(cell, dict) else cell for cell in row] for row in found]


def _tables(spec: Spec, rows: Rows) -> Any:
    connection = duckdb.connect(config={"threads": 1})
    for alias, table in spec.tables.items():
        columns = ", ".join(f'"{name}" {column_type(rows.tables[alias], name)}' for name in table.columns)
        values = ", ".join(f"({', '.join(map(_literal, row.values()))})" for row in rows.tables[alias])
        connection.execute(f'CREATE TABLE "{table.names[0]}" ({columns})')
        connection.execute(f'INSERT INTO "{table.names[0]}" VALUES {values}')
    return connection


def _graph(spec: Spec, rows: Rows) -> Any:
    import ladybug

    database = ladybug.Database(":memory:", buffer_pool_size=_LADYBUG_BYTES, max_num_threads=1)
    connection = ladybug.Connection(database)

    def declared(names: Iterable[str], held: list[Row]) -> str:
        return "".join(f", `{name}` {column_type(held, name)}" for name in names)

    def given(row: Row) -> tuple[str, Row]:
        held = [(name, value) for name, value in row.items() if value is not None]
        text = ", ".join(f"`{name}`: $p{place}" for place, (name, _) in enumerate(held))
        return "{" + text + "}", {f"p{place}": value for place, (_, value) in enumerate(held)}

    for label, table in spec.tables.items():
        columns = declared(table.columns, rows.tables[label])
        connection.execute(f"CREATE NODE TABLE `{label}` (node_id STRING PRIMARY KEY{columns})")
        for place, row in enumerate(rows.tables[label]):
            properties, values = given({"node_id": f"{label}:{place}", **row})
            connection.execute(f"CREATE (:`{label}` {properties})", values)
    for name, relation in spec.relations.items():
        ends = ", ".join(f"FROM `{src}` TO `{dst}`" for src, dst in relation.ends)
        columns = declared(relation.columns, [edge.properties for edge in rows.edges[name]])
        connection.execute(f"CREATE REL TABLE `{name}` ({ends}{columns})")
        for edge in rows.edges[name]:
            src, dst = (f"`{label}` {{node_id: '{label}:{place}'}}" for label, place in (edge.src, edge.dst))
            properties, values = given(edge.properties)
            connection.execute(f"MATCH (a:{src}), (b:{dst}) CREATE (a)-[:`{name}` {properties}]->(b)", values)
    return connection
