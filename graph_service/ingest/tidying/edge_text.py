"""Gives a type and a gloss to each edge that has only text to say what it means."""

import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from graph_service.ingest.notices import tell
from graph_service.ingest.spool import Spool
from graph_service.ingest.tidying.phrases import find_phrase
from graph_service.settings import StoreSettings
from graph_service.stores.records import DEFAULT_TYPE, Glosses, Record
from jev_graph import Edge, Node
from service_runtime.language.text import words

# A schema of more types is slow to describe and to read questions against.
_MOST_TYPES = 5_000
_MOST_TYPE_CHARACTERS, _MOST_GLOSS_CHARACTERS = 80, 200
_MOST_GLOSS_PARTS, _MOST_PART_CHARACTERS = 30, 80
# Types that say nothing, as tools give to every edge. LightRAG calls its edges DIRECTED in Neo4j.
_VAGUE = frozenset((DEFAULT_TYPE, "related", "relates_to", "relation", "relationship", "edge", "link"))
_KEYWORD_BREAK = re.compile(r"\s*[,;，；、]\s*")
_BATCH = 1_000


def _is_vague(edge: Edge) -> bool:
    return edge.type.lower() in _VAGUE or (edge.type == "DIRECTED" and "keywords" in edge.properties)


def _texts(edge: Edge, keys: tuple[str, ...]) -> tuple[str, list[str]]:
    """Its prose, and its keywords."""
    spelled = {key.lower(): value for key, value in edge.properties.items()}
    prose, keywords = list[str](), list[str]()
    for key in keys:
        value = spelled.get(key)
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and key == "keywords":
                keywords += filter(None, _KEYWORD_BREAK.split(text.strip().lower()))
            elif isinstance(text, str) and text.strip():
                prose.append(text)
    return "\n".join(prose), keywords


class _Names:
    """The nodes' names, on disk. They are indexed only if an edge asks."""

    def __init__(self, db: sqlite3.Connection, settings: StoreSettings) -> None:
        self._db, self._keys = db, settings.naming.name_properties
        self._batch: list[tuple[str, str]] = []
        db.execute("CREATE TABLE names (id TEXT, name TEXT)")

    def add(self, node: Node) -> None:
        properties = node.properties
        name = node.name or next((properties[key] for key in self._keys if key in properties), "")
        if name and isinstance(name, str):
            self._batch.append((node.id, name))
            if len(self._batch) == _BATCH:
                self._flush()

    def _flush(self) -> None:
        self._db.executemany("INSERT INTO names VALUES (?, ?)", self._batch)
        self._batch.clear()

    def index(self) -> None:
        self._flush()
        self._db.execute("CREATE INDEX by_id ON names (id)")

    def of(self, node_id: str) -> str:
        found = self._db.execute("SELECT name FROM names WHERE id = ? ORDER BY rowid DESC", [node_id]).fetchone()
        return str(found[0]) if found else node_id


def typed_by_text(records: Iterable[Record], settings: StoreSettings) -> Iterator[Record]:
    """Such edges come last. Where other edges have telling types, one that a file gives is kept, however vague."""
    keys = tuple(key.lower() for key in settings.edge_text)
    has_types, has_texts, glossed = False, False, set[str]()
    # A nameless database spills to disk.
    with closing(sqlite3.connect("")) as db, closing(Spool[Edge]()) as waiting:
        names = _Names(db, settings)
        for record in records:
            if isinstance(record, Edge):
                if record.properties and _is_vague(record) and any(_texts(record, keys)):
                    waiting.add(record)
                    has_texts = True
                    continue
                has_types = has_types or not _is_vague(record)
            elif isinstance(record, Node):
                names.add(record)
            else:
                glossed |= record.by_type.keys()
            yield record
        if has_texts:
            names.index()
            yield from _typed(waiting, names, keys, has_types, glossed)


def _typed(
    edges: Iterable[Edge], names: _Names, keys: tuple[str, ...], has_types: bool, glossed: set[str]
) -> Iterator[Record]:
    counts: Counter[str] = Counter()
    with closing(Spool[tuple[Edge, str, bool, list[str]]]()) as read:
        for edge in edges:
            if edge.type in glossed or (has_types and edge.type != DEFAULT_TYPE):
                yield edge
                continue
            prose, keywords = _texts(edge, keys)
            phrase = find_phrase(prose, names.of(edge.src), names.of(edge.dst))
            if phrase and (phrase.names_both or not keywords):
                relation, is_reversed, parts = phrase.relation, phrase.is_reversed, [*keywords, phrase.rest]
            else:
                relation, is_reversed = "_".join(words(keywords[0])) if keywords else "", False
                parts = keywords + ([phrase.relation.replace("_", " "), phrase.rest] if phrase else [])
            counts[relation := relation[:_MOST_TYPE_CHARACTERS]] += 1
            read.add((edge, relation, is_reversed, parts))
        total, untyped = counts.total(), counts.pop("", 0)
        kept = dict(counts.most_common(_MOST_TYPES))
        glosses: defaultdict[str, Counter[str]] = defaultdict(Counter)
        turned = 0
        for edge, relation, is_reversed, parts in read:
            if relation not in kept:
                yield edge
                continue
            gloss = glosses[relation]
            gloss.update(_cut(part) for part in parts if part and (len(gloss) < _MOST_GLOSS_PARTS or part in gloss))
            turned += is_reversed
            src, dst = (edge.dst, edge.src) if is_reversed else (edge.src, edge.dst)
            yield replace(edge, type=relation, src=src, dst=dst)
    yield Glosses({name: text for name, parts in glosses.items() if name not in glossed and (text := _gloss(parts))})
    if typed := sum(kept.values()):
        notice = f"Edges that got their type from their text: {typed:,}, of {len(kept):,} types."
        notice += f" Turned round to read as their text does: {turned:,}." if turned else ""
        if rare := total - untyped - typed:
            notice += f" Left as they were, since only the commonest {_MOST_TYPES:,} types are kept: {rare:,}."
        tell(f"{notice} To overrule that, set store.edge_text: [].")


def _cut(part: str) -> str:
    return part if len(part) <= _MOST_PART_CHARACTERS else part[:_MOST_PART_CHARACTERS].rsplit(" ", 1)[0]


def _gloss(parts: Counter[str]) -> str:
    gloss = ""
    for part, _ in parts.most_common():
        if part.isprintable() and len(gloss) + len(part) <= _MOST_GLOSS_CHARACTERS:
            gloss += f", {part}" if gloss else part
    return gloss
