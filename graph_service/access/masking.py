"""Serves a store's nodes under stand-ins, where their own ids are secrets."""

import re
import secrets
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import get_args

from graph_service.access import signs
from graph_service.access.judging import SAMPLED_VALUES, TEXT_TYPES, Verdict, is_named
from graph_service.access.redacting import Redactor
from graph_service.access.secret_ids import (
    ID,
    Series,
    are_cards,
    is_excused,
    series_of,
    shape_of,
    stand_in,
    stated_key,
    values_among,
)
from graph_service.access.signs import Kind
from graph_service.query import tree
from graph_service.settings import TablesSettings
from graph_service.stores import EdgeRead, GraphStore, Outline, table_keys
from jev_graph import Edge, FailedPreconditionError, Node, Value
from service_runtime.language.spelling import quote
from service_runtime.serving.pacing import paced

_MARK_BYTES = 8
_WITHHELD = "withheld "
_STAND_IN = re.compile(f"{_WITHHELD}({'|'.join(get_args(Kind))}) [0-9a-f]{{{2 * _MARK_BYTES}}}")
_LOOKED_UP_TOGETHER = 2_000


class Masks:
    """One graph's. A stand-in is random, since a card's number could be worked back from any hash of it.

    So it lasts as long as the process. Ids are to be shown to `learn` before they are `masked`.
    """

    def __init__(self, store: GraphStore, settings: TablesSettings, redactor: Redactor) -> None:
        self._store, self._settings, self._redactor = store, settings, redactor
        self._tables = table_keys(store).tables
        self._stand_ins: dict[str, str] = {}
        self._own_ids: dict[str, str] = {}
        self._are_cards: dict[Series, bool] = {}
        # The types whose edges lead to a secret value, as triples do. None until an outline has been read.
        self._stating: dict[str, Kind] | None = {} if self._tables else None

    def __bool__(self) -> bool:
        return bool(self._stand_ins or self._stating)

    async def read_outline(self, outline: Outline) -> None:
        stating = dict(self._stating or {})
        for name, relation in outline.relations.items():
            verdict = Verdict([], key := stated_key(name), self._settings)
            if not self._tables and name not in stating and (verdict.kind or signs.sign_of(key)):
                objects = await self._store.get_nodes(values_among({edge.dst for edge in relation.examples}))
                values = sorted(node.id for node in objects.values() if _is_bare(node))
                for value in values:
                    verdict.see(value)
                if values and verdict.kind:
                    stating[name] = verdict.kind
        self._stating = stating

    async def learn(self, ids: Iterable[str]) -> None:
        if self._stating is None:
            await self.read_outline(await self._store.outline())
        new = [*{*ids}.difference(self._stand_ins)]
        async for start in paced(range(0, len(new), _LOOKED_UP_TOGETHER)):
            some = new[start : start + _LOOKED_UP_TOGETHER]
            shapes = await self._shapes(some) if signs.may_hold_secret("\n".join(some)) else {}
            if self._tables:
                for node_id, kind in shapes.items():
                    self._mask(node_id, kind)
            elif looked_up := some if self._stating else [*shapes]:
                await self._judge_nodes(looked_up, shapes)

    async def _shapes(self, ids: Sequence[str]) -> dict[str, Kind]:
        shapes = {each: kind async for each in paced(ids) if (kind := shape_of(each))}
        if self._tables:
            shapes = {each: kind for each, kind in shapes.items() if self._is_stray_key(each, kind)}
        return {each: kind for each, kind in shapes.items() if kind != "card number" or await self._is_card(each)}

    async def _is_card(self, node_id: str) -> bool:
        if (series := series_of(node_id)) is None:
            return True
        if series not in self._are_cards:
            listed = await self._store.list_nodes(series.prefix + series.first_digit, SAMPLED_VALUES)
            alike = [node.id for node in listed if series_of(node.id) == series]
            self._are_cards.setdefault(series, are_cards([*map(shape_of, alike)].count("card number"), len(alike)))
        return self._are_cards[series]

    def _is_stray_key(self, node_id: str, kind: Kind) -> bool:
        """A row's key that is a secret, in a column whose first values were none."""
        for label, table in self._tables.items():
            if node_id.startswith(f"{label}:"):
                if any(is_named([label], column, self._settings.reveal) for column in table.key):
                    return False
                texts = [column for column in table.key if table.columns[column] in TEXT_TYPES]
                may_be_card = any(Verdict([label], key, self._settings).judges_numbers for key in texts)
                return kind == "credential" or (kind == "card number" and may_be_card)
        return False

    async def _judge_nodes(self, ids: Sequence[str], shapes: Mapping[str, Kind]) -> None:
        counts, stating = await self._store.count_relations(ids), self._stating or {}
        into = {i: [step.type for step, n in counts.get(i, {}).items() if n and step.direction == "in"] for i in ids}
        stated = {i: stating[name] for i in values_among(ids) for name in into[i] if name in stating}
        for node in (await self._store.get_nodes([*{*shapes, *stated}]) if shapes or stated else {}).values():
            kind = (stated.get(node.id) if _is_bare(node) else None) or shapes.get(node.id)
            if kind and not is_excused(node.id, node.labels, into[node.id], self._settings):
                self._mask(node.id, kind)
                self._redactor.withheld |= {(label, ID): kind for label in node.labels or [""]}

    def _mask(self, node_id: str, kind: Kind) -> None:
        shown = self._stand_ins.setdefault(node_id, stand_in(kind, secrets.token_hex(_MARK_BYTES)))
        self._own_ids[shown] = node_id

    def masked(self, node_id: str) -> str:
        return self._stand_ins.get(node_id, node_id)

    def masked_node(self, node: Node) -> Node:
        if (shown := self._stand_ins.get(node.id)) is None:
            return node
        # A name may be the end of the id, or "order" and the key.
        digits_and_letters = "".join(filter(str.isalnum, node.id))

        def stays(name: str) -> bool:
            last = "".join(filter(str.isalnum, name.rpartition(" ")[2]))
            return not (node.id in name or shape_of(name) or (last and digits_and_letters.endswith(last)))

        name = node.name if stays(node.name) else shown
        return Node(shown, node.labels, name, tuple(filter(stays, node.aliases)), node.properties)

    def masked_edge(self, edge: Edge) -> Edge:
        src, dst = self.masked(edge.src), self.masked(edge.dst)
        if (src, dst) == (edge.src, edge.dst):
            return edge
        shown = self._stand_ins.setdefault(edge.id, f"edge:{edge.type}:{src}:{dst}#{secrets.token_hex(_MARK_BYTES)}")
        self._own_ids[shown] = edge.id
        return replace(edge, id=shown, src=src, dst=dst)

    def own(self, shown: str) -> str:
        return self._own_ids.get(shown, shown)

    async def own_ids(self, ids: Sequence[str]) -> Sequence[str]:
        """A secret finds nothing, or a caller could test guesses."""
        await self._check_stand_ins(ids)
        await self.learn(ids)
        return [self.own(each) for each in ids if each not in self._stand_ins] if self._stand_ins else ids

    async def _check_stand_ins(self, ids: Sequence[str]) -> None:
        """Another process's would find nothing, as if its node had no edges. A loaded export may hold some as ids."""
        if not (_WITHHELD in "".join(ids) and (other := {*filter(_STAND_IN.fullmatch, ids)} - self._own_ids.keys())):
            return
        if unknown := other - (await self._store.get_nodes([*other])).keys():
            problem = f"{quote(min(unknown))} stands for a withheld id, but only in the process that gave it out"
            advice = "ask again from the start, and serve this graph from one replica"
            raise FailedPreconditionError("UNKNOWN_STAND_IN", f"{problem}: {advice}")

    async def own_read(self, read: EdgeRead) -> EdgeRead:
        if read.after:
            await self._check_stand_ins(read.after[:1])
        after = read.after and (self.own(read.after[0]), self.own(read.after[1]))
        among = await self.own_ids(read.among)
        # With no `among` left, it would read every edge.
        starts = await self.own_ids(read.node_ids) if among or not read.among else ()
        return replace(read, node_ids=starts, after=after, among=among)

    async def allows(self, parts: Collection[tree.Part]) -> bool:
        """Whether the store may run a query: it knows no stand-in, and would test the names that are secrets."""
        ids = [each for part in parts for each in _ids_in(part)]
        await self._check_stand_ins(ids)
        await self.learn(ids)
        is_named_in = any(each in self._stand_ins or each in self._own_ids for each in ids)
        return not (self and (is_named_in or any(isinstance(part, tree.Name) for part in parts)))

    async def are_in(self, cells: Sequence[Value]) -> bool:
        """Whether any of a table's ids and names is to be masked. An edge's id holds those of its ends."""
        texts = {cell for cell in cells if isinstance(cell, str)}
        if not (self._stating or signs.may_hold_secret("\n".join(texts))):
            return False
        await self.learn(texts | {end async for text in paced(texts) for end in _ends_in(text)})
        if not self:
            return False
        return any(text in self._stand_ins or not self._stand_ins.keys().isdisjoint(_ends_in(text)) for text in texts)

    def clears(self, number: str) -> bool:
        """Whether ids like this one are known to be no cards."""
        return (series := series_of(number)) is not None and self._are_cards.get(series) is False


def _is_bare(node: Node) -> bool:
    return not (node.labels or node.properties)


def _ids_in(part: tree.Part) -> Sequence[str]:
    match part:
        case tree.Variable(ids=ids):
            return ids
        case tree.Paths(starts=starts, goals=goals):
            return *starts, *goals
        case tree.OneOf(operand=tree.Element() | tree.End(), values=values):
            return [*map(str, values)]
    return ()


def _ends_in(edge_id: str) -> list[str]:
    """All that may be an end in edge:TYPE:SRC:DST, since each part may have colons of its own."""
    parts = edge_id.rpartition("#")[0].split(":") if edge_id[-13:-12] == "#" else edge_id.split(":")
    cuts = range(3, min(len(parts), 10)) if parts[0] == "edge" else ()
    return [":".join(end) for cut in cuts for end in (parts[2:cut], parts[cut:])]
