"""Cypher statements that merge a result into Neo4j, laid out as jev-graph's own store reads them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from jev_graph._exports.wording import caveats, verdict
from jev_graph._findings import Findings
from jev_graph._shared.neo4j import KEY_CONSTRAINT, KEY_LABEL, encode, identifier
from jev_graph._shared.terminal import escaped

_ROWS_PER_STATEMENT = 500


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
    if isinstance(value, list):
        return "[" + ", ".join(map(_literal, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{identifier(key)}: {_literal(item)}" for key, item in value.items()) + "}"
    return repr(value).lower().replace("e+", "e")


def _statements(rows: Sequence[object], *clauses: str) -> Iterator[str]:
    # Cypher reads \uXXXX anywhere, so a row is one line, and only the end of a statement is a semicolon there.
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        listed = ",\n".join(f"  {escaped(_literal(row))}" for row in rows[start : start + _ROWS_PER_STATEMENT])
        yield "\n".join(("UNWIND [", listed, "] AS row", *map(escaped, clauses))) + ";"


def render(result: Findings) -> str:
    nodes: dict[tuple[str, ...], list[object]] = defaultdict(list)
    edges: dict[str, list[object]] = defaultdict(list)
    for node in result.nodes:
        nodes[node.labels].append(encode(node))
    for edge in result.edges:
        edges[edge.type].append({"src": edge.src, "dst": edge.dst, "stored": encode(edge)})
    lines = [*(f"// {note}" for note in (*verdict(result), *caveats(result))), f"{KEY_CONSTRAINT};"]
    for labels, rows in nodes.items():
        labelling = "".join(f", n:{identifier(label)}" for label in labels)
        lines += _statements(rows, f"MERGE (n:{KEY_LABEL} {{id: row.id}}) SET n += row{labelling}")
    for relation, rows in edges.items():
        lines += _statements(
            rows,
            f"MATCH (a:{KEY_LABEL} {{id: row.src}}) MATCH (b:{KEY_LABEL} {{id: row.dst}})",
            f"MERGE (a)-[r:{identifier(relation)} {{id: row.stored.id}}]->(b) SET r += row.stored",
        )
    return "\n".join(lines) + "\n"
