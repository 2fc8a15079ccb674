"""What a store keeps to find its nodes: their names, their words and their labels."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from itertools import islice, pairwise

from graph_service.stores.naming import Naming, name_keys
from graph_service.stores.sqlite.layout import insert_rows, parse_node
from jev_graph import Node
from service_runtime.language.text import is_unspaced, search_terms, words

_BATCH = 1_000


class NodeIndex:
    def __init__(self, connection: sqlite3.Connection, naming: Naming) -> None:
        self._db = connection
        self.naming = naming
        self._labels: Counter[str] = Counter()

    def add(self, rows: Iterable[tuple[int, str, str | None]]) -> None:
        stream = iter(rows)
        while batch := list(islice(stream, _BATCH)):
            names: list[str | int] = []
            labelled: list[str | int] = []
            terms = []
            for key, node_id, body in batch:
                node = self.naming.apply(parse_node(node_id, body))
                for label in node.labels:
                    self._labels[label] += 1
                    labelled += label, node_id, key
                for name in name_keys(node):
                    names += name, key
                terms.append((key, _terms([node.name, *node.aliases]), _terms(self.naming.texts(node)) if body else ""))
            insert_rows(self._db, "INSERT OR IGNORE INTO names", 2, names)
            insert_rows(self._db, "INSERT INTO labelled", 3, labelled)
            self._db.executemany("INSERT INTO search (rowid, names, text) VALUES (?, ?, ?)", terms)

    def remove(self, key: int, node: Node) -> None:
        self.naming.apply(node)
        self._labels.subtract(node.labels)
        labelled = [(label, node.id) for label in node.labels]
        self._db.executemany("DELETE FROM labelled WHERE label = ? AND id = ?", labelled)
        names = [(name, key) for name in name_keys(node)]
        self._db.executemany("DELETE FROM names WHERE name = ? AND node = ?", names)
        self._db.execute("DELETE FROM search WHERE rowid = ?", [key])

    def finish(self) -> None:
        self._db.executemany(
            "INSERT INTO labels VALUES (?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(label, count) for label, count in self._labels.items() if count],
        )
        self._db.execute("DELETE FROM labels WHERE count = 0")


def _terms(texts: list[str]) -> str:
    terms = []
    for text in texts:
        folded = words(text)
        if text.isascii():
            terms += folded
        else:
            # With the last of each run alone, every unspaced character starts a term, and a prefix finds it.
            lasts = (one for one, other in pairwise([*folded, ""]) if is_unspaced(one) and not is_unspaced(other))
            terms += dict.fromkeys([*search_terms(folded), *lasts])
    return " ".join(terms)
