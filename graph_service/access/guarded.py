"""Any store, without what is hidden or secret. The service reads a graph through nothing else."""

import glob
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, cast

from graph_service.access.masking import Masks
from graph_service.access.probing import probed_by
from graph_service.access.redacting import Redactor, Withheld
from graph_service.access.secret_ids import shape_of
from graph_service.access.signs import is_card_number, may_hold_secret, names_something_else
from graph_service.query import tree
from graph_service.settings import TablesSettings
from graph_service.stores import EdgeRead, GraphStore, Outline, Search, table_keys
from graph_service.stores.filtering import NodeFilter
from jev_graph import Edge, Node, Step, Value
from service_runtime.language.text import search_terms, words
from service_runtime.serving.pacing import paced

# What a store may have that gives no property's value, and takes or gives no node's id.
PASSED_ON = frozenset("revision state layout table_keys mapping scans close".split())
# What a store may have that is written again here.
GUARDED = frozenset(
    "count_passing passing find_passing find_values sample_nodes sample_relation push_down statement".split()
)
# Of a property's different values that a query tests or cuts up, so many are looked through, and so many at a time.
_MOST_PROBED, _PROBED_TOGETHER = 100_000, 2_000


def guarded(store: GraphStore, settings: TablesSettings) -> GraphStore:
    return cast(GraphStore, _Guarded(store, settings))


def for_queries(store: GraphStore) -> GraphStore:
    """With its government ids. A query that names one may read it, and nothing else may."""
    return cast(GraphStore, store.with_ids) if isinstance(store, _Guarded) else store


def withheld_by(store: GraphStore) -> Withheld:
    """Of a store of tables, all of it. Of any other, what has been met so far."""
    if isinstance(store, _Guarded):
        return {**store.redactor.withheld, **_withheld_columns(store)}
    return _withheld_columns(store)


def holding_ids(store: GraphStore) -> set[tuple[str, str]]:
    """The properties that are government ids, or have one among their values."""
    whole = {at for at, kind in _withheld_columns(store).items() if kind == "government id"}
    return whole | store.redactor.holding_ids if isinstance(store, _Guarded) else whole


def met_by(store: GraphStore) -> set[tuple[str, str]]:
    """The owner and the key of each property that a guarded store has read so far, served or not."""
    return cast(_Guarded, store).redactor.met()


def _withheld_columns(store: GraphStore) -> Withheld:
    return cast(Withheld, cast(Any, store).mapping.withheld) if table_keys(store).tables else {}


def _may_hold_cards(query: tree.Query, width: int) -> Sequence[int]:
    """The places of the columns that come of a property which is not named as something else."""
    if not isinstance(query, tree.Select):
        return range(width)
    keys = ([part.key for part in tree.walk(each) if isinstance(part, tree.Property)] for each in query.columns)
    return [at for at, own in enumerate(keys) if not all(map(names_something_else, own))]


def _places_of(query: tree.Query, width: int, *kinds: type[tree.Part]) -> Sequence[int]:
    """Those of the columns that may come of such a part."""
    if not isinstance(query, tree.Select) or query.match.sources:
        return range(width)
    return [at for at, each in enumerate(query.columns) if any(isinstance(part, kinds) for part in tree.walk(each))]


class _Guarded:
    """A method that a store gains is absent here until it is listed or written, so it cannot leak."""

    def __init__(self, store: GraphStore, settings: TablesSettings) -> None:
        if table_keys(store).tables:
            # It has left out whole columns by itself, but for government ids.
            ids = {glob.escape(".".join(at)): k for at, k in _withheld_columns(store).items() if k == "government id"}
            settings = TablesSettings(reveal=settings.reveal, treat_as=ids)
        self._store: Any = store
        self._keeps_ids = False
        self.naming = store.naming
        self.redactor = Redactor(settings)
        self._masks = Masks(store, settings, self.redactor)
        self.with_ids = copy(self)
        self.with_ids.with_ids, self.with_ids._keeps_ids = self.with_ids, True

    def __getattr__(self, name: str) -> Any:
        if name in PASSED_ON:
            return getattr(self._store, name)
        if name in GUARDED and hasattr(self._store, name):
            return getattr(self, f"_{name}")
        raise AttributeError(name)

    async def _see(self, records: Iterable[Node | Edge]) -> None:
        async for record in paced(record for record in records if record.properties):
            self.redactor.see(record)

    async def _nodes(self, nodes: Sequence[Node]) -> list[Node]:
        await self._masks.learn(node.id for node in nodes)
        return await self._redacted(nodes)

    async def _redacted(self, nodes: Sequence[Node]) -> list[Node]:
        await self._see(nodes)
        masked = [*map(self._masks.masked_node, nodes)] if self._masks else nodes
        redacted = [self.redactor.redacted(node, self._keeps_ids) async for node in paced(masked)]
        return [node if node.name else self._named(node) for node in self.redactor.without_secret_names(redacted)]

    def _named(self, node: Node) -> Node:
        named = self.naming.apply(replace(self.redactor.redacted(node)))
        return replace(node, name=named.name, aliases=named.aliases)

    async def _edges(self, edges: Sequence[Edge]) -> Sequence[Edge]:
        await self._masks.learn({edge.src for edge in edges} | {edge.dst for edge in edges})
        if self._masks:
            edges = [self._masks.masked_edge(edge) async for edge in paced(edges)]
        if not any(edge.properties for edge in edges):
            return edges
        await self._see(edges)
        return [self.redactor.redacted(edge, self._keeps_ids) async for edge in paced(edges)]

    async def outline(self) -> Outline:
        whole = await self._store.outline()
        await self._masks.read_outline(whole)
        relations = {name: replace(r, examples=await self._edges(r.examples)) for name, r in whole.relations.items()}
        return cast(Outline, replace(whole, relations=relations, glosses=self.redactor.without_notes(whole.glosses)))

    async def get_nodes(self, ids: Sequence[str]) -> Mapping[str, Node]:
        found = await self._store.get_nodes(await self._masks.own_ids(ids))
        return {node.id: node for node in await self._redacted([*found.values()])}

    async def count_relations(self, ids: Sequence[str]) -> Mapping[str, Mapping[Step, int]]:
        counts = await self._store.count_relations(await self._masks.own_ids(ids))
        return {self._masks.masked(node_id): steps for node_id, steps in counts.items()}

    async def _count_passing(self, ids: Sequence[str], allowed: NodeFilter) -> Mapping[str, Mapping[Step, int]]:
        counts = await self._store.count_passing(await self._masks.own_ids(ids), allowed)
        return {self._masks.masked(node_id): steps for node_id, steps in counts.items()}

    async def _passing(self, ids: Sequence[str], allowed: NodeFilter) -> Collection[str]:
        return [*map(self._masks.masked, await self._store.passing(await self._masks.own_ids(ids), allowed))]

    async def list_nodes(self, after: str, limit: int) -> Sequence[Node]:
        return await self._nodes(await self._store.list_nodes(self._masks.own(after), limit))

    async def _sample_nodes(self, label: str, limit: int) -> Sequence[Node]:
        return await self._nodes(await self._store.sample_nodes(label, limit))

    async def _sample_relation(self, name: str, limit: int) -> Any:
        sample = await self._store.sample_relation(name, limit)
        return replace(sample, edges=await self._edges(sample.edges))

    async def read_edges(self, reads: Sequence[EdgeRead], neighbors: NodeFilter) -> Sequence[Sequence[Edge]]:
        own = [await self._masks.own_read(read) for read in reads]
        return [await self._edges(edges) for edges in await self._store.read_edges(own, neighbors)]

    async def find_named(self, names: Sequence[str]) -> Sequence[Node]:
        return await self._nodes(await self._store.find_named(names))

    async def _find_passing(self, names: Sequence[str], allowed: NodeFilter) -> Sequence[Node]:
        return await self._nodes(await self._store.find_passing(names, allowed))

    async def _find_values(
        self, label: str, keys: Sequence[str], texts: Sequence[str], allowed: NodeFilter
    ) -> Sequence[Node]:
        return await self._nodes(await self._store.find_values(label, keys, texts, allowed))

    async def search(self, search: Search) -> Sequence[Node] | None:
        if (found := await self._store.search(search)) is None:
            return None
        nodes = zip(await self._nodes(found), found, strict=True)
        # What a prefix finds is suggested as it is, which would tell how a withheld value starts.
        return [node for node, whole in nodes if node is whole or not search.prefix or self._starts(node, search.terms)]

    def _starts(self, node: Node, terms: Sequence[str]) -> bool:
        texts = node.name, *node.aliases, *self.naming.texts(node)
        return any(term.startswith(tuple(terms)) for text in texts for term in search_terms(words(text)))

    async def _may_run(self, query: tree.Query) -> bool:
        """If not, the reference evaluator runs it, on what is left of the nodes and edges."""
        parts = [*tree.walk(query)]
        if not await self._masks.allows(parts):
            return False
        keys = {part.key for part in parts if isinstance(part, tree.Property)}
        names = ("name", *self.naming.name_properties) if any(isinstance(part, tree.Name) for part in parts) else ()
        alters = self.redactor.may_alter
        return not any(alters(key, self._keeps_ids) for key in keys) and not any(alters(key, False) for key in names)

    async def _push_down(self, query: tree.Query, most: int) -> list[list[Value]] | None:
        rows: list[list[Value]] | None = (
            await self._store.push_down(query, most) if await self._may_run(query) else None
        )
        if rows is None or (rows and await self._has_secret_ids(query, rows)) or await self._probes_secret(query):
            return None
        # A rare secret among ordinary values may be in no record that was seen.
        places = _may_hold_cards(query, len(rows[0])) if rows else ()
        async for row in paced(rows):
            cells = (row[at] for at in places)
            if not self.redactor.is_plain(row) or any(isinstance(c, str) and is_card_number(c) for c in cells):
                return None
        return rows

    async def _probes_secret(self, query: tree.Query) -> bool:
        """Once it has, no store runs a query on that key. So a caller cannot go on from one right guess to the next."""
        # Converted files have lost their secrets already, and hold only a mark for each.
        for owners, key, values in () if table_keys(self._store).converted else probed_by(query):
            if (rows := await self._store.push_down(values, _MOST_PROBED)) is None:
                return True
            async for start in paced(range(0, len(rows), _PROBED_TOGETHER)):
                if self.redactor.finds_secret(owners, key, [row[0] for row in rows[start : start + _PROBED_TOGETHER]]):
                    return True
        return False

    async def _has_secret_ids(self, query: tree.Query, rows: Sequence[Sequence[Value]]) -> bool:
        """Or names, which are ids where a node has no other."""
        ids = _places_of(query, len(rows[0]), tree.Element, tree.End, tree.Name)
        if await self._masks.are_in([row[at] for at in ids for row in rows]):
            return True
        places = () if table_keys(self._store).tables else _places_of(query, len(rows[0]), tree.Name)
        names = {name for at in places for row in rows if isinstance(name := row[at], str)}
        return may_hold_secret("\n".join(names)) and any(shape_of(n) and not self._masks.clears(n) for n in names)

    async def _statement(self, query: tree.Query, most: int | None, headings: Sequence[str] | None) -> str | None:
        return await self._store.statement(query, most, headings) if await self._may_run(query) else None
