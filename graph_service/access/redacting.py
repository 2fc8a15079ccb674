"""Takes out of nodes and edges what no caller may see."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias, TypeVar

from graph_service.access.judging import Verdict, fits, is_named, is_surely_secret
from graph_service.access.signs import (
    SHORTEST_SHAPE,
    STAND_INS,
    Kind,
    is_as_long_as_a_card,
    is_credential,
    may_hold_secret,
    quoted_in,
    sign_of,
)
from graph_service.settings import TablesSettings
from jev_graph import Edge, Node, Value

R = TypeVar("R", Node, Edge)
# By label or relation type, and key.
Withheld: TypeAlias = Mapping[tuple[str, str], Kind]
_Owners: TypeAlias = tuple[str, ...]

# The keys of a map may be ids, of which there is no end.
_MOST_PROPERTIES = 20_000
# A name this long that starts a text is a quotation of it.
_QUOTED_CHARACTERS = 24
# An index of files notes what was left out of it among its glosses.
_NOTE = "jev-graph/withheld\t"


class _Property(NamedTuple):
    is_hidden: bool
    verdict: Verdict


def _owners(record: Node | Edge) -> _Owners:
    return (record.type,) if isinstance(record, Edge) else tuple(record.labels)


def _leaves(value: Value, path: str) -> Iterator[tuple[str, Value]]:
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}")
    else:
        yield path, value


def _texts(values: Iterable[Value]) -> set[str]:
    return {leaf for value in values for _, leaf in _leaves(value, "") if isinstance(leaf, str)}


def _quotes_secret(text: str) -> bool:
    return quoted_in(text) not in (None, "government id")


class Redactor:
    """One graph's. It learns from the records that it sees, and `withheld` is what it has met so far.

    What the settings hide is not in `withheld`, since even its name is no caller's to know.
    """

    def __init__(self, settings: TablesSettings) -> None:
        self.withheld: dict[tuple[str, str], Kind] = {}
        # A column of notes may hold a government id and a secret too, and is then `withheld` for the secret.
        self.holding_ids: set[tuple[str, str]] = set()
        self._settings = settings
        self._properties: dict[tuple[_Owners, str], _Property] = {}
        # The keys that lost a value, and those that would have if government ids were kept.
        self._altered: dict[bool, set[str]] = {False: set(), True: set()}
        self._names: dict[_Owners, Verdict] = {}

    def _property(self, owners: _Owners, path: str) -> _Property:
        if (known := self._properties.get((owners, path))) is None:
            if len(self._properties) >= _MOST_PROPERTIES:
                self._properties = {at: each for at, each in self._properties.items() if each.verdict.kind}
            known = _Property(is_named(owners, path, self._settings.hide), Verdict(owners, path, self._settings))
            self._properties[owners, path] = known
        return known

    def met(self) -> set[tuple[str, str]]:
        return {*self.withheld, *((owner, path) for owners, path in self._properties for owner in owners or [""])}

    def see(self, record: Node | Edge) -> None:
        """Show it a whole batch before any of that is redacted: one value is little to judge a property by."""
        owners = _owners(record)
        for key, value in record.properties.items():
            if isinstance(value, list | dict):
                for path, leaf in _leaves(value, key):
                    self._property(owners, path).verdict.see(leaf)
            elif not (verdict := self._property(owners, key).verdict).is_settled:
                verdict.see(value)

    def redacted(self, record: R, keeps_ids: bool = False) -> R:
        """A copy, if anything has to go. A node loses a name or an alias that came of what went."""
        owners, kept = _owners(record), record.properties
        dropped: list[Value] = []
        for key, value in record.properties.items():
            is_hidden, verdict = self._property(owners, key)
            if not (is_hidden or verdict.kind or isinstance(value, list | dict) or verdict.of(value)):
                continue
            gone: list[Value] = []
            rest = self._rest(owners, key, value, gone)
            if gone:
                is_id = not is_hidden and self._kind(verdict, value) == "government id"
                self._altered[False].add(key)
                self._altered[True].update(() if is_id else [key])
                dropped += gone
                if not (is_id and keeps_ids):
                    kept = {**kept, key: rest[0]} if rest else {k: held for k, held in kept.items() if k != key}
        if isinstance(record, Node) and (dropped or self._settings.hide):
            return self._renamed(record, kept, dropped)
        return replace(record, properties=kept) if dropped else record

    @staticmethod
    def _kind(verdict: Verdict, value: Value) -> Kind | None:
        return verdict.of(value) or (
            next(filter(None, map(verdict.of, value)), None) if isinstance(value, list) else None
        )

    def _rest(self, owners: _Owners, path: str, value: Value, gone: list[Value]) -> list[Value]:
        """The value without what is added to `gone`, or no value."""
        is_hidden, verdict = self._property(owners, path)
        kind = None if is_hidden else self._kind(verdict, value)
        for owner in owners or [""]:
            if kind == "government id":
                self.holding_ids.add((owner, path))
                self.withheld.setdefault((owner, path), kind)
            elif kind:
                self.withheld[owner, path] = kind
        if is_hidden or kind:
            gone.append(value)
            return []
        if isinstance(value, list):
            return [[rest for item in value for rest in self._rest(owners, path, item, gone)]]
        if isinstance(value, dict):
            inner = {key: self._rest(owners, f"{path}.{key}", item, gone) for key, item in value.items()}
            return [{key: rest[0] for key, rest in inner.items() if rest}]
        return [value]

    def _renamed(self, node: Node, kept: dict[str, Value], dropped: list[Value]) -> Node:
        lost = _texts(dropped) - _texts(held for key, held in kept.items() if key not in self._altered[False])

        def stays(name: str, key: str) -> bool:
            is_quoted = len(name) >= _QUOTED_CHARACTERS and any(t.startswith(name[:_QUOTED_CHARACTERS]) for t in lost)
            if name in lost or is_quoted or self._property(_owners(node), key).is_hidden:
                self._altered[False].add(key)
                return False
            return True

        name = node.name if stays(node.name, "name") else ""
        aliases = tuple(alias for alias in node.aliases if stays(alias, "aliases"))
        is_same = not dropped and name == node.name and len(aliases) == len(node.aliases)
        return node if is_same else Node(node.id, node.labels, name, aliases, kept)

    def without_secret_names(self, nodes: Sequence[Node], keeps_ids: bool = False) -> Sequence[Node]:
        """For the names and aliases that a node was given outright, and took from no property and no id."""
        if not may_hold_secret("\n".join([name for node in nodes for name in (node.name, *node.aliases)])):
            return nodes
        for node in nodes:
            if (owners := _owners(node)) not in self._names:
                self._names[owners] = Verdict(owners, "name", self._settings)
            self._names[owners].see(node.name)
        return [self._without_secret_names(node, keeps_ids) for node in nodes]

    def _without_secret_names(self, node: Node, keeps_ids: bool) -> Node:
        kinds = {name: self._names[_owners(node)].by_value(name) for name in (node.name, *node.aliases)}
        gone = {name: kind for name, kind in kinds.items() if kind and not (keeps_ids and kind == "government id")}
        judged = _texts(node.properties.values()) if gone else ()
        if not (gone := {name: kind for name, kind in gone.items() if name not in judged and name not in node.id}):
            return node
        self._altered[False].add("name")
        self.withheld |= {(owner, "name"): kind for owner in node.labels or [""] for kind in gone.values()}
        aliases = tuple(alias for alias in node.aliases if alias not in gone)
        return replace(node, name="" if node.name in gone else node.name, aliases=aliases)

    def finds_secret(self, owners: _Owners, key: str, values: Sequence[Value]) -> bool:
        """Among a property's values that came in no record. A government id is none, since a query may ask for it."""
        texts = [each for each in values if isinstance(each, str)]
        texts += _texts(each for each in values if isinstance(each, list))
        if not may_hold_secret("\n".join(texts)):
            return False
        # The caller chose these values, so they have no say in the verdict on the whole property.
        verdict = Verdict(owners, key, self._settings)
        for text in filter(is_as_long_as_a_card, texts):
            verdict.see(text)
        if {*map(verdict.by_value, texts)} <= {None, "government id"}:
            return False
        for keys in self._altered.values():
            keys.add(key)
        return True

    def may_alter(self, key: str, keeps_ids: bool) -> bool:
        """Whether some node or edge has lost a value under this key, or may for all that is known."""
        return key in self._altered[keeps_ids] or self._may_hide(key) or is_surely_secret(key)

    def _may_hide(self, key: str) -> bool:
        names = {key, *re.split("[.:]", key)}
        for pattern in self._settings.hide:
            # With no dot, a wildcard stands for the key.
            parts = pattern.split(".")[1:] or ["*"]
            if any(fits(name, part) for name in names for part in {*parts, ".".join(parts)}):
                return True
        return False

    def is_plain(self, cell: Value) -> bool:
        """Whether a cell of a table is sure to hold no secret, whatever property it came of."""
        if isinstance(cell, str):
            return len(cell) < SHORTEST_SHAPE or not (cell in STAND_INS or is_credential(cell) or _quotes_secret(cell))
        if isinstance(cell, dict):
            return not any(sign_of(key) or self._may_hide(key) for key in cell) and self.is_plain([*cell.values()])
        return not isinstance(cell, list) or all(map(self.is_plain, cell))

    def notes(self) -> dict[str, str]:
        """The secrets that it has met, as glosses."""
        return {f"{_NOTE}{owner}\t{key}": k for (owner, key), k in self.withheld.items() if k != "government id"}

    def without_notes(self, glosses: Mapping[str, str]) -> dict[str, str]:
        """Takes in another's notes. What is hidden has no gloss either."""
        kept = {}
        for name, gloss in glosses.items():
            owner, _, key = name.removeprefix(_NOTE).partition("\t" if name.startswith(_NOTE) else ".")
            if name.startswith(_NOTE):
                self.withheld[owner, key] = "card number" if gloss == "card number" else "credential"
            elif not (key and is_named([owner], key, self._settings.hide)):
                kept[name] = gloss
        return kept
