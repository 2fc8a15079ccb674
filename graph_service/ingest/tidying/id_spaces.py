"""Keeps apart the nodes of files that use the same ids for different things."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

from graph_service.ingest.formats.json_graphs import native
from graph_service.ingest.formats.source import Source, file_stem
from graph_service.ingest.notices import tell
from graph_service.stores.records import BadRecordError, Record
from jev_graph import Edge, InvalidArgumentError, Node
from service_runtime.language.spelling import quote
from service_runtime.language.text import identifier_words, stem, words

_END_WORDS = (("source", "src", "from", "start", "subject", "head"), ("target", "dst", "to", "end", "object", "tail"))
_KIND_WORDS = ("type", "label", "kind", "table")
_SAYS_NOTHING = frozenset(map(stem, ("id", "node", "nodes", "data", "part", "file", *_END_WORDS[0], *_END_WORDS[1])))
_IRREGULAR = {"people": "person", "children": "child", "men": "man", "women": "woman"}
_SAMPLED_EDGES = 100
_WAYS_OUT = (
    "Give each its own ids, or say which is meant in the edges' columns source_type and target_type. "
    "If they do describe the same nodes, load them into a store one after the other"
)

_Words: TypeAlias = frozenset[str]


@lru_cache(4_096)
def _kind_words(text: str) -> _Words:
    found = (stem(_IRREGULAR.get(word, word)) for word in identifier_words(text) if not word.isdigit())
    return frozenset(found) - _SAYS_NOTHING


@lru_cache(4_096)
def _end_described(key: str) -> int | None:
    """0 for a key such as source_type, and 1 for one such as to_label."""
    *end, kind = identifier_words(key) or [""]
    return next(
        (side for side, names in enumerate(_END_WORDS) if end and end[0] in names and kind in _KIND_WORDS), None
    )


@dataclass(eq=False)
class _Part:
    """A file or a sheet that lists nodes. `space` goes before its ids, if they clash with another's."""

    number: int
    name: str
    shown: str
    is_native: bool
    labels: set[str] = field(default_factory=set)
    space: str = ""

    def is_called(self, hint: _Words) -> bool:
        return bool(hint & _kind_words(self.name)) or any(hint & _kind_words(label) for label in self.labels)


@dataclass
class _Overlap:
    """What the ids that two parts share say of them."""

    shared: int = 0
    same: int = 0
    different: int = 0
    labelled_alike: int = 0
    example: str = ""


class IdSpaces:
    """See every file that may have nodes, settle, and then place each record."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._parts: dict[tuple[Path, str], _Part] = {}
        self._hints: set[tuple[_Words, _Words]] = set()
        self._sampled: Counter[tuple[Path, str]] = Counter()
        self._spaced: dict[int, _Part] = {}
        self._clash = ""
        db.execute("CREATE TABLE seen (id TEXT, part, name TEXT, key, labels, PRIMARY KEY (id, part)) WITHOUT ROWID")

    def see(self, source: Source, records: Iterable[Record], has_one_kind: bool) -> None:
        """With `has_one_kind`, a file that starts with edges is not read to its end."""
        keys = source.settings.naming.name_properties
        for record in records:
            place = source.path, source.sheet
            if isinstance(record, Node):
                part = self._parts.get(place) or self._new_part(source)
                part.labels.update(record.labels)
                key = next((key for key in keys if isinstance(record.properties.get(key), str)), "")
                name, key = (record.name, "name") if record.name else (record.properties.get(key, ""), key.lower())
                row = record.id, part.number, name, key, json.dumps(record.labels)
                self._db.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?, ?)", row)
            elif isinstance(record, Edge) and self._sampled[place] < _SAMPLED_EDGES:
                self._sampled[place] += 1
                self._hints.add((_hint(source, record, 0), _hint(source, record, 1)))
            elif isinstance(record, Edge) and has_one_kind and place not in self._parts:
                return

    def _new_part(self, source: Source) -> _Part:
        name = source.sheet or file_stem(source.header_file or source.path).removesuffix("_header")
        shown = f"the sheet {quote(source.sheet)} of {source.path}" if source.sheet else str(source.path)
        part = _Part(len(self._parts), name, shown, source.format == native.FORMAT)
        self._parts[source.path, source.sheet] = part
        return part

    def _overlaps(self) -> dict[tuple[int, int], _Overlap]:
        overlaps: dict[tuple[int, int], _Overlap] = defaultdict(_Overlap)
        pairs = self._db.execute("SELECT * FROM seen a JOIN seen b ON a.id = b.id AND a.part < b.part")
        for node_id, one, name, key, labels, _, other, other_name, other_key, other_labels in pairs:
            overlap, kinds = overlaps[one, other], [set(json.loads(each)) for each in (labels, other_labels)]
            alike = not kinds[0].isdisjoint(kinds[1])
            # Any two tables may number their rows, but they seldom spell one id by chance.
            apart, is_number = all(kinds) and not alike, node_id.isdecimal()
            if name and other_name:
                shorter, longer = sorted((set(words(name)), set(words(other_name))), key=len)
                same = shorter <= longer
                different = not same and (apart or is_number or key == other_key)
            else:
                same, different = alike, apart and is_number
            overlap.shared += 1
            overlap.same += same
            overlap.different += different
            overlap.labelled_alike += alike
            if different and name and other_name and not overlap.example.endswith(")"):
                overlap.example = f"{quote(node_id)} ({quote(name)} and {quote(other_name)})"
            overlap.example = overlap.example or quote(node_id)
        return overlaps

    def _differ(self, one: _Part, other: _Part, overlap: _Overlap) -> bool:
        # One node under a new name is a correction, if it keeps its label or the file is in our own format.
        may_be_renamed = overlap.shared == 1 and (overlap.labelled_alike or (one.is_native and other.is_native))
        if 2 * overlap.different > overlap.shared and not may_be_renamed:
            return True
        called = {(one.is_called(hint), other.is_called(hint)) for pair in self._hints for hint in pair}
        return 2 * overlap.same <= overlap.shared and {(True, False), (False, True)} <= called

    def settle(self) -> None:
        parts, overlaps = list(self._parts.values()), self._overlaps()
        clashes = [pair for pair, overlap in overlaps.items() if self._differ(parts[pair[0]], parts[pair[1]], overlap)]
        if not clashes:
            for (one, other), overlap in overlaps.items():
                tell(
                    f"Ids that {parts[one].shown} and {parts[other].shown} share, and were merged: {overlap.shared:,}."
                )
            return
        one, other = clashes[0]
        self._clash = (
            f"{parts[one].shown} and {parts[other].shown} use the same ids for different things, "
            f"such as {overlaps[one, other].example}"
        )
        if not self._sampled:
            raise InvalidArgumentError("BAD_GRAPH_FILE", f"{self._clash}, and no edge tells them apart. {_WAYS_OUT}")
        # A space is named after its first part, so boats goes before boat_sizes.
        clashing = sorted({number for pair in clashes for number in pair}, key=lambda n: (len(parts[n].name), n))
        touching = {number for pair in overlaps if not set(pair).isdisjoint(clashing) for number in pair}
        for number in (*clashing, *sorted(touching - set(clashing))):
            parts[number].space = self._space_for(parts[number], overlaps, set(clashes))
            self._spaced[number] = parts[number]
        spaces = ", ".join(dict.fromkeys(quote(f"{part.space}:") for part in self._spaced.values()))
        tell(f"{self._clash}. They were kept apart: ids now start with {spaces}.")

    def _space_for(self, part: _Part, overlaps: dict[tuple[int, int], _Overlap], clashes: set[tuple[int, int]]) -> str:
        """That of the parts whose nodes it describes too, or else a new one."""
        pairs = {other: (min(number, part.number), max(number, part.number)) for number, other in self._spaced.items()}
        barred = {other.space for other, pair in pairs.items() if pair in clashes}
        akin = [other for other, pair in pairs.items() if pair in overlaps and other.space not in barred]
        agreeing = [other for other in akin if overlaps[pairs[other]].same or other.is_called(_kind_words(part.name))]
        spaces = {other.space: other for other in agreeing or akin}
        if len(spaces) > 1:
            first, second, *_ = (other.shown for other in spaces.values())
            message = f"{part.shown} may describe the nodes of {first} or of {second}, which have the same ids"
            raise InvalidArgumentError("BAD_GRAPH_FILE", f"{message}. Give each its own ids, or give its rows labels")
        is_taken = any(other.space == part.name for other in pairs)
        return next(iter(spaces), f"{part.name}.{part.number + 1}" if is_taken else part.name)

    def place(self, source: Source, record: Record) -> Record:
        if not self._spaced:
            return record
        own = self._parts.get((source.path, source.sheet))
        if isinstance(record, Node):
            if not (own and own.space):
                return record
            naming = self._db.execute("SELECT part FROM seen WHERE id = ? AND name != ''", [record.id])
            is_named = any(self._spaced[number].space == own.space for (number,) in naming if number in self._spaced)
            is_named |= not record.properties.keys().isdisjoint(source.settings.naming.name_properties)
            return replace(record, id=f"{own.space}:{record.id}", name=record.name if is_named else record.id)
        if isinstance(record, Edge):
            edge_id = f"{own.space}:{record.id}" if own and own.space and record.id else record.id
            return replace(
                record, id=edge_id, src=self._end(source, record, 0, own), dst=self._end(source, record, 1, own)
            )
        return record

    def _end(self, source: Source, edge: Edge, side: int, own: _Part | None) -> str:
        node_id = edge.dst if side else edge.src
        rows = self._db.execute("SELECT part, labels FROM seen WHERE id = ?", [node_id])
        found = {self._spaced[number]: labels for number, labels in rows if number in self._spaced}
        if not found:
            return node_id
        if own in found:
            return f"{own.space}:{node_id}"
        hint = _hint(source, edge, side)
        called = [part for part in self._spaced.values() if part.is_called(hint)] or self._named_in(source, side)
        # An end that is said to be a company is no person, even if no company has its id.
        spaces = {part.space for part in [part for part in found if part in called] or called or found}
        if len(spaces) > 1:
            raise BadRecordError(f"{self._clash}, and this edge does not say which {quote(node_id)} is. {_WAYS_OUT}")
        return f"{spaces.pop()}:{node_id}"

    def _named_in(self, source: Source, side: int) -> Sequence[_Part]:
        """By a file's name, such as person_owns_boat."""
        hints = map(_kind_words, identifier_words(source.sheet or file_stem(source.path)))
        named = [parts for hint in hints if (parts := [part for part in self._spaced.values() if part.is_called(hint)])]
        return named[side] if len(named) == 2 else []


def _hint(source: Source, edge: Edge, side: int) -> _Words:
    """What an edge says of the kind of one end, in a column of its own or in the end's heading."""
    for key, value in edge.properties.items():
        if isinstance(value, str) and _end_described(key) == side:
            return _kind_words(value)
    return _kind_words(source.end_headings[side])
