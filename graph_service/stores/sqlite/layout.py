"""The tables of a SQLite store, and how records sit in them."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from graph_service.stores.sqlite.edge_ids import ODD, edge_key
from jev_graph import FailedPreconditionError, Node

FORMAT_VERSION = 3
APPLICATION_ID = int.from_bytes(b"JEVG")
# The first with JSON functions in every build, and with the -> operator.
_LEAST_LIBRARY = (3, 38)
_ROWS_PER_INSERT = 200
_MAGIC = b"SQLite format 3\0"

EDGES_IN = "CREATE INDEX edges_in ON edges (dst, type, src, own_id)"
_EDGES_ODD = f"CREATE INDEX edges_odd ON edges (own_id) WHERE {ODD}"
BY_DIRECTION = {"out": "INDEXED BY sqlite_autoindex_edges_1", "in": "INDEXED BY edges_in"}
# Version 1 lacks it.
_LABELLED = "CREATE TABLE labelled (label TEXT, id TEXT, key INTEGER NOT NULL, PRIMARY KEY (label, id)) WITHOUT ROWID"
TABLES = (
    # revision, naming and glosses, each as JSON.
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    # `body` is the JSON [labels, name, aliases, properties] as given, before naming; NULL for a bare node.
    "CREATE TABLE nodes (key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, body TEXT)",
    """CREATE TABLE edges (
        src TEXT, type TEXT, dst TEXT, own_id TEXT, properties TEXT, PRIMARY KEY (src, type, dst, own_id)
    ) WITHOUT ROWID""",
    EDGES_IN,
    "CREATE UNIQUE INDEX edges_id ON edges (own_id) WHERE own_id != ''",
    _EDGES_ODD,
    # A hub's counts make a survey of it as cheap as any other. A node has all of a direction's rows, or none.
    """CREATE TABLE degrees (
        node TEXT, type TEXT, incoming INTEGER, count INTEGER NOT NULL, PRIMARY KEY (node, incoming, type)
    ) WITHOUT ROWID""",
    "CREATE TABLE relations (type TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID",
    "CREATE TABLE labels (label TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID",
    _LABELLED,
    "CREATE TABLE examples (type TEXT, edge TEXT, PRIMARY KEY (type, edge)) WITHOUT ROWID",
    "CREATE TABLE names (name TEXT, node INTEGER, PRIMARY KEY (name, node)) WITHOUT ROWID",
    # Its rowid is the node's key. Terms arrive folded and separated by spaces.
    "CREATE VIRTUAL TABLE search USING fts5(names, text, tokenize='porter ascii')",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)

to_json = partial(json.dumps, ensure_ascii=False, separators=(",", ":"), sort_keys=True)


def id_list(ids: Iterable[str]) -> str:
    """As JSON, for json_each. SQLite would cut an id at a NUL, and no stored id has one."""
    return to_json([text for text in ids if "\0" not in text])


def insert_rows(connection: sqlite3.Connection, head: str, width: int, values: Sequence[Any]) -> None:
    """`values` holds the rows end to end. Many rows in one statement cost a third of what `executemany` does."""
    row = f"({', '.join('?' * width)})"
    for start in range(0, len(values), width * _ROWS_PER_INSERT):
        part = values[start : start + width * _ROWS_PER_INSERT]
        connection.execute(f"{head} VALUES {', '.join([row] * (len(part) // width))}", part)


def node_body(node: Node) -> str | None:
    if node.labels or node.name or node.aliases or node.properties:
        return to_json([sorted(set(node.labels)), node.name, node.aliases, node.properties])
    return None


def read_node(node_id: str, body: Sequence[Any] | None) -> Node:
    return Node(node_id, tuple(body[0]), body[1], tuple(body[2]), body[3]) if body else Node(node_id)


def parse_node(node_id: str, body: str | None) -> Node:
    return read_node(node_id, json.loads(body) if body else None)


def read_meta(connection: sqlite3.Connection, key: str) -> Any:
    row = connection.execute("SELECT value FROM meta WHERE key = ?", [key]).fetchone()
    return json.loads(row[0]) if row else None


def write_meta(connection: sqlite3.Connection, key: str, value: Any) -> None:
    connection.execute("REPLACE INTO meta VALUES (?, ?)", [key, to_json(value)])


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def check_library() -> None:
    """Python takes its SQLite from the system, so no package can ask for the version or the features."""
    with closing(sqlite3.connect(":memory:")) as connection:
        has_search = connection.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0]
    if sqlite3.sqlite_version_info < _LEAST_LIBRARY or not has_search:
        has = f"this Python has SQLite {sqlite3.sqlite_version}{'' if has_search else ' without FTS5'}"
        message = f"{has}, and jev-graph needs {'.'.join(map(str, _LEAST_LIBRARY))} or later with FTS5"
        raise FailedPreconditionError("SQLITE_TOO_OLD", message)


def check_format(connection: sqlite3.Connection, name: str) -> int:
    """Gives the store's format version."""
    if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise FailedPreconditionError("NOT_A_STORE", f"{name} is a SQLite database, but not a jev-graph store")
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        message = f"{name} has store format {version}, and this jev-graph reads up to {FORMAT_VERSION}: upgrade it"
        raise FailedPreconditionError("NEWER_FORMAT", message)
    return version


def migrate(connection: sqlite3.Connection, name: str) -> None:
    """Brings a store up to this format, inside the transaction that first writes to it."""
    version = check_format(connection, name)
    if version < 2:
        connection.execute(_LABELLED)
        connection.execute("""INSERT INTO labelled SELECT label.value, nodes.id, nodes.key
                              FROM nodes, json_each(nodes.body, '$[0]') label ORDER BY 1, 2""")
    if version < 3:
        # Those versions store the id of every edge with an IRI.
        connection.create_function("is_spelt", 4, lambda *edge: not edge_key(*edge)[3])
        connection.execute("DROP INDEX edges_odd")
        connection.execute("UPDATE edges SET own_id = '' WHERE own_id != '' AND is_spelt(own_id, type, src, dst)")
        connection.execute(_EDGES_ODD)
        connection.execute("PRAGMA user_version = 3")
