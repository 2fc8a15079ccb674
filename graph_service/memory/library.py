"""One graph's memories: the shelves that are loaded, kept in step with the store, and the writes that change them."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import cast

import numpy as np
from cachetools import LRUCache

from graph_service.catalog import Graph
from graph_service.memory.meaning import Embedder
from graph_service.memory.reading import AT_ONCE, edges_at, ids_of, reached, read_held
from graph_service.memory.revisions import embedding
from graph_service.memory.shelf import Shelf
from graph_service.stores import GraphStore, RevisingStore, WritableStore
from graph_service.stores.batch import Batch, Revision
from jev_graph import Edge, Node, UnavailableError
from jev_graph._shared.memory import schema
from service_runtime.lazy import Lazy
from service_runtime.serving.pacing import in_thread, paced

# A row takes about 3 KB. Owners' shelves are kept up to this many, and the last that was used whatever its size.
_KEPT_ROWS = 200_000
_JOURNALLED = 10_000
# One call embeds at most this many memories that have no vector, which takes some seconds.
_EMBEDDED_AT_ONCE = 2_000


@dataclass
class _Loaded:
    """`stamps` are those of its owners' Characters, and the counts show a write that bypassed those."""

    shelf: Shelf = field(default_factory=Shelf)
    revision: str = ""
    stamps: Mapping[str, object] | None = None
    evidence: int = 0
    size: int = 0
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Library:
    def __init__(self, graph: Graph) -> None:
        self.store, self._graph = graph.unguarded, graph
        # By owner, and under None for all together.
        self._loaded: dict[str | None, _Loaded] = {}
        # This process's own writes: by a Character and its stamp, its next stamp and the memories that changed.
        self._journal: LRUCache[tuple[str, object], tuple[int, Sequence[str]]] = LRUCache(_JOURNALLED)
        self._embedder: Embedder | None = None
        self._model = Lazy(lambda: Embedder(graph.encoder))
        self._writing = asyncio.Lock()

    async def embedder(self) -> Embedder | None:
        """None while its model cannot be fetched."""
        with suppress(UnavailableError):
            embedder = await self._model.get()
            if not self._embedder:
                # What was read before has no vectors.
                self._embedder = embedder
                self.clear()
        return self._embedder

    def clear(self) -> None:
        self._loaded.clear()
        self._journal.clear()

    async def revise(self, ids: Sequence[str], owners: Sequence[str], revision: Revision) -> None:
        """`owners` are those whose memories it may change, beside any that it finds to hold them."""
        holders = await reached(self.store, ids, schema.OWNS_MEMORY.backward) if not owners else set()
        hubs = sorted({*holders, *(schema.node_id(schema.CHARACTER, owner) for owner in owners)})
        steps: dict[tuple[str, object], tuple[int, Sequence[str]]] = {}

        def stamped(nodes: Mapping[str, Node], edges: Sequence[Edge]) -> Batch:
            batch = revision(nodes, edges)
            steps.clear()
            if batch.delete_nodes or batch.delete_edges or any(schema.TALKS in e.properties for e in batch.edges):
                for hub in (hub for hub in hubs if hub in nodes or hub in batch.node_ids()):
                    steps[hub, nodes[hub].properties.get(schema.REVISED) if hub in nodes else None] = (
                        secrets.randbits(52),
                        ids,
                    )
            marks = [Node(hub, properties={schema.REVISED: new}) for (hub, _), (new, _) in steps.items()]
            return replace(batch, nodes=[*batch.nodes, *marks])

        if hasattr(self.store, "revise"):
            await cast(RevisingStore, self.store).revise(ids, hubs, stamped)
        else:
            async with self._writing:
                batch = stamped(await self.store.get_nodes([*ids, *hubs]), await _all_edges(self.store, ids))
                await cast(WritableStore, self.store).write(batch)
        self._journal.update(steps)

    @asynccontextmanager
    async def shelf(self, owner: str | None) -> AsyncIterator[Shelf]:
        """As the store is now. It does not change inside the block."""
        loaded = self._loaded[owner] = self._loaded.pop(owner) if owner in self._loaded else _Loaded()
        async with loaded.lock:
            revision = await self.store.revision()
            if not revision or revision != loaded.revision:
                await self._refresh(loaded, owner, revision)
                self._evict()
            yield loaded.shelf

    def _evict(self) -> None:
        owners = [owner for owner in self._loaded if owner is not None]
        rows = sum(len(self._loaded[owner].shelf.held) + 1 for owner in owners)
        for owner in owners[:-1]:
            if rows > _KEPT_ROWS:
                rows -= len(self._loaded.pop(owner).shelf.held) + 1

    async def _refresh(self, loaded: _Loaded, owner: str | None, revision: str) -> None:
        store, outline = self.store, await self._graph.outline(revision)
        if owner is None:
            characters = [node_id async for node_id in ids_of(store, schema.CHARACTER)]
            size = outline.labels.get(schema.MEMORY, 0)
        else:
            characters = [schema.node_id(schema.CHARACTER, owner)]
            size = (await store.count_relations(characters)).get(characters[0], {}).get(schema.OWNS_MEMORY.forward, 0)
        stamps = {node.id: node.properties.get(schema.REVISED) for node in (await store.get_nodes(characters)).values()}
        claims = outline.relations.get(schema.EVIDENCED_BY.name)
        evidence, changed = claims.count if claims else 0, self._changed(loaded.stamps, stamps)
        # If this is cut short, the next call starts afresh.
        loaded.stamps, loaded.revision, shelf = None, "", loaded.shelf
        current = (
            changed is not None and evidence == loaded.evidence and len(shelf.held) < 2 * len(shelf.rows_of) + AT_ONCE
        )
        if current:
            before = len(shelf.rows_of)
            await self._load(shelf, changed or [], owner)
            current = size - loaded.size == len(shelf.rows_of) - before
        if not current:
            everything = [node_id async for node_id in ids_of(store, schema.MEMORY)] if owner is None else []
            own = await reached(store, [] if owner is None else characters, schema.OWNS_MEMORY.forward)
            await self._load(shelf := Shelf(), [*everything, *sorted(own)], owner)
        loaded.shelf, loaded.stamps, loaded.revision, loaded.evidence, loaded.size = (
            shelf,
            stamps,
            revision,
            evidence,
            size,
        )

    def _changed(self, old: Mapping[str, object] | None, new: Mapping[str, object]) -> list[str] | None:
        """The memories that were written since, or None if another process wrote some."""
        if old is None or old.keys() - new.keys():
            return None
        ids: dict[str, None] = {}
        for character, stamp in new.items():
            here = old.get(character)
            while here != stamp:
                if (character, here) not in self._journal:
                    return None
                here, written = self._journal[character, here]
                ids |= dict.fromkeys(written)
        return list(ids)

    async def _load(self, shelf: Shelf, ids: Sequence[str], owner: str | None) -> None:
        shelf.remove(ids)
        for start in range(0, len(ids), AT_ONCE):
            async for held, stored in paced(await read_held(self.store, ids[start : start + AT_ONCE], owner)):
                shelf.add(held, self._embedder.read(stored) if self._embedder else None)

    async def fill_in(self, shelf: Shelf, embedder: Embedder) -> None:
        """Embeds some of the memories that have no vector, and stores those if the graph is writable."""
        rows = np.flatnonzero(shelf.facts["live"] & ~shelf.facts["embedded"])[-_EMBEDDED_AT_ONCE:]
        texts = {shelf[row].id: shelf[row].text for row in rows}
        if not texts:
            return
        vectors = await in_thread(lambda: {node_id: embedder.stored(text) for node_id, text in texts.items()})
        for row in rows:
            if (vector := embedder.read(vectors[shelf[row].id])) is not None:
                shelf.embed(row, vector)
        if self._graph.writer:
            await self.revise(list(vectors), [], partial(embedding, vectors))


async def _all_edges(store: GraphStore, ids: Sequence[str]) -> list[Edge]:
    steps = {step for own in (await store.count_relations(ids)).values() for step in own}
    return await edges_at(store, ids, *steps)
