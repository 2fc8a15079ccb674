"""Finds seeds by meaning, for questions that name nothing literally."""

import asyncio
from contextlib import suppress
from hashlib import sha256
from io import BytesIO

import numpy as np

from graph_service.ingest.serving.file_index import cache_folder
from graph_service.seeds import SeedLookup, SeedResolver
from graph_service.settings import SeedSettings
from graph_service.stores import GraphStore, Outline, all_nodes
from graph_service.stores.filtering import NodeFilter
from jev_graph import FailedPreconditionError, Node, Seed
from jev_graph._shared.files import write_atomically
from service_runtime.encoder import Encoder, Vector
from service_runtime.logs import log

# With a match this strong by words, meaning is not consulted.
_NAMED = 0.6
_LEAST_SIMILARITY, _NEAR_BEST = 0.3, 0.85
_MOST_SEEDS = 5
_CANDIDATES = 200


class EmbeddingResolver:
    """Adds to what `lexical` finds. All vectors are in memory, and are saved in the cache folder."""

    def __init__(self, lexical: SeedResolver, whole: GraphStore, settings: SeedSettings) -> None:
        self._whole = whole
        self._lexical = lexical
        self._settings = settings
        self._encoder = Encoder(settings.encoder)
        self._revision: str | None = None
        self._ids: list[str] = []
        self._texts: list[str] = []
        self._vectors: Vector = np.zeros((0, self._encoder.size), np.float32)
        self._refreshing = asyncio.Lock()

    async def refresh(self) -> None:
        store = self._whole
        async with self._refreshing:
            if (revision := await store.revision()) == self._revision:
                return
            texts = {}
            async for node in all_nodes(store):
                texts[node.id] = ". ".join((node.name.replace("_", " "), *node.labels, *store.naming.texts(node)))[
                    :1_000
                ]
                if len(texts) > (most := self._settings.max_embedded_nodes):
                    message = f"the graph has over {most:,} nodes to embed (seeds.max_embedded_nodes)"
                    raise FailedPreconditionError("LIMIT_EXCEEDED", message)
            vectors = await asyncio.to_thread(self._embed, list(texts.values()))
            self._revision, self._ids, self._texts, self._vectors = revision, list(texts), list(texts.values()), vectors

    def _embed(self, texts: list[str]) -> Vector:
        saved = cache_folder() / f"{sha256(ascii((self._settings.encoder, texts)).encode()).hexdigest()[:32]}.npy"
        if self._revision is None:
            with suppress(OSError, ValueError):
                vectors: Vector = np.load(saved)
                return vectors
        log.info("embedding nodes", count=len(texts))
        known = dict(zip(self._texts, self._vectors, strict=True))
        rows = [known[text] if text in known else self._encoder.embed_once(text) for text in texts]
        vectors = np.array(rows, np.float32).reshape(len(texts), self._encoder.size)
        if self._revision is None:
            content = BytesIO()
            np.save(content, vectors)
            with suppress(FailedPreconditionError):
                write_atomically(saved, content.getvalue())
        return vectors

    async def resolve(self, text: str, store: GraphStore, outline: Outline, allowed: NodeFilter) -> SeedLookup:
        found = await self._lexical.resolve(text, store, outline, allowed)
        if any(seed.score >= _NAMED for seed in found.seeds):
            return found
        await self.refresh()
        ids, vectors = self._ids, self._vectors
        similarities = vectors @ await asyncio.to_thread(self._encoder.embed_once, text)
        order = np.argsort(-similarities, kind="stable")[: int((similarities >= _LEAST_SIMILARITY).sum())]
        kept: list[Node] = []
        close: dict[str, float] = {}
        for start in range(0, len(order), _CANDIDATES):
            close |= (some := {ids[row]: float(similarities[row]) for row in order[start : start + _CANDIDATES]})
            nodes = await store.get_nodes(list(some))
            kept += (nodes[node_id] for node_id in some if node_id in nodes and allowed.passes(nodes[node_id]))
            if len(kept) >= _MOST_SEEDS:
                break
        meant = [
            Seed(node.id, round(min(close[node.id], 1), 4), match="embedding", name=node.name)
            for node in kept[:_MOST_SEEDS]
            if close[node.id] >= _NEAR_BEST * close[kept[0].id]
        ]
        best: dict[str, Seed] = {}
        for seed in sorted((*found.seeds, *meant), key=lambda seed: -seed.score):
            best.setdefault(seed.node_id, seed)
        return SeedLookup(list(best.values()), () if best else found.suggestions, found.warnings)
