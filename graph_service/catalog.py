"""The named graphs that one service holds."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from typing import cast

from graph_service.ingest.watching import changes, is_watched, state_of
from graph_service.query.profile.cache import Profiles
from graph_service.seeds import SeedResolver
from graph_service.seeds.lexical import LexicalResolver
from graph_service.seeds.values import ValueFinder
from graph_service.settings import StoreSettings, shown_source
from graph_service.stores import GraphStore, Outline, WritableStore
from graph_service.stores.measured import MeasuredStore
from graph_service.stores.registry import open_store
from jev_graph import InvalidArgumentError, JevGraphError, NotFoundError, PermissionDeniedError
from service_runtime.auth import current_caller
from service_runtime.logs import log
from service_runtime.plugins import load_plugin
from service_runtime.settings import Access
from service_runtime.spelling import unknown

# How long an outline is trusted when its store has no revision.
_OUTLINE_SECONDS = 60
# A store that was replaced stays open this long, for the calls that still use it.
_LINGER_SECONDS = 60
_STALE = "the graph's files have changed and cannot be read, so their earlier version is served: see the server's log"


class Graph:
    def __init__(
        self, name: str, store: GraphStore, settings: StoreSettings, resolver: SeedResolver | None = None
    ) -> None:
        self._unmeasured = store
        self.store = cast(GraphStore, MeasuredStore(store, name))
        if settings.writable and not isinstance(store, WritableStore):
            raise InvalidArgumentError("READ_ONLY", f"store.writable is set, but a {type(store).__name__} is read-only")
        self.writer = cast(WritableStore, self.store) if settings.writable else None
        self.resolver = resolver or _resolver(settings)
        self.profiles = Profiles(self.store, self.outline)
        self.values = ValueFinder()
        self.encoder = settings.seeds.encoder
        self.date_order = settings.date_order
        # A warning for every reply that has warnings.
        self.notice = ""
        self._glosses = settings.glosses
        self._outline: tuple[str, float, Outline] | None = None
        self._reading = asyncio.Lock()

    async def close(self) -> None:
        await self.profiles.close()
        await self._unmeasured.close()

    async def ping(self) -> None:
        await self._unmeasured.count_relations(["urn:jev-graph:ping"])

    async def outline(self, revision: str) -> Outline:
        """The store's outline as of `revision`, under the configured glosses."""
        async with self._reading:
            if self._outline:
                seen, expiry, outline = self._outline
                if seen == revision and (revision or time.monotonic() < expiry):
                    return outline
            stored = await self.store.outline()
            outline = replace(stored, glosses={**stored.glosses, **self._glosses})
            self._outline = revision, time.monotonic() + _OUTLINE_SECONDS, outline
            return outline


def _resolver(settings: StoreSettings) -> SeedResolver:
    name = settings.seeds.resolver
    if ":" in name:
        resolver: SeedResolver = load_plugin(name, "seeds.resolver")()
        return resolver
    if name != "lexical":
        raise InvalidArgumentError("INVALID_CONFIG", "seeds.resolver: " + unknown("resolver", name, ["lexical"]))
    return LexicalResolver()


class Catalog:
    def __init__(self, graphs: Mapping[str, Graph]) -> None:
        self.graphs = dict(sorted(graphs.items()))

    def visible(self) -> dict[str, Graph]:
        """The graphs that the caller's token is for."""
        caller = current_caller.get()
        if not (graphs := {name: graph for name, graph in self.graphs.items() if caller.sees(name)}):
            raise PermissionDeniedError("PERMISSION_DENIED", "the token is for none of this service's graphs")
        return graphs

    def find(self, name: str, access: Access = "read") -> Graph:
        current_caller.get().require(access, name)
        graphs = self.visible()
        if name in graphs:
            return graphs[name]
        if name:
            raise NotFoundError("UNKNOWN_GRAPH", unknown("graph", shown_source(name), graphs))
        if len(graphs) != 1:
            raise InvalidArgumentError("GRAPH_REQUIRED", f"name one of the graphs: {', '.join(graphs)}")
        return next(iter(graphs.values()))

    async def probe(self) -> None:
        """Raises unless some store answers. One store's outage must not take the other graphs out of service."""
        calls = [asyncio.create_task(graph.ping()) for graph in self.graphs.values()]
        try:
            for waiting, call in enumerate(asyncio.as_completed(calls), 1 - len(calls)):
                with suppress(JevGraphError) if waiting else nullcontext():
                    return await call
        finally:
            for call in calls:
                call.cancel()
            await asyncio.gather(*calls, return_exceptions=True)


@asynccontextmanager
async def open_catalog(
    stores: Mapping[str, GraphStore], settings: Mapping[str, StoreSettings], resolver: SeedResolver | None = None
) -> AsyncIterator[Catalog]:
    """Serves each graph in `settings`. Those in `stores` stay open afterwards, since their owner closes them."""
    catalog, retiring = Catalog({}), set[asyncio.Task[None]]()

    async def owned(name: str, store: GraphStore) -> Graph:
        try:
            return await _prepared(name, store, settings[name], resolver)
        except BaseException:
            await store.close()
            raise

    async def retire(graph: Graph) -> None:
        try:
            await asyncio.sleep(_LINGER_SECONDS)
        finally:
            await graph.close()

    async def follow(name: str, served: object) -> None:
        async for _ in changes(settings[name], served):
            try:
                graph = await owned(name, await asyncio.to_thread(open_store, settings[name]))
            except JevGraphError as error:
                log.warning("the graph's files changed, and cannot be read", graph=name, detail=error.message)
                catalog.graphs[name].notice = _STALE
                continue
            retiring.add(task := asyncio.create_task(retire(catalog.graphs[name])))
            task.add_done_callback(retiring.discard)
            catalog.graphs[name] = graph
            log.info("the graph's files changed, and were read again", graph=name)

    following = []
    try:
        for name, own in sorted(settings.items()):
            if name in stores:
                catalog.graphs[name] = await _prepared(name, stores[name], own, resolver)
                continue
            state = state_of(own) if is_watched(own) else None
            catalog.graphs[name] = await owned(name, open_store(own))
            following += [asyncio.create_task(follow(name, state))] if state else []
        yield catalog
    finally:
        for task in (tasks := [*following, *retiring]):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for name, graph in catalog.graphs.items():
            await (graph.profiles.close() if name in stores else graph.close())


async def _prepared(name: str, store: GraphStore, settings: StoreSettings, resolver: SeedResolver | None) -> Graph:
    graph = Graph(name, store, settings, resolver)
    if settings.seeds.embedding:
        from graph_service.seeds.embedding import EmbeddingResolver

        graph.resolver = by_meaning = EmbeddingResolver(graph.resolver, graph.store, settings.seeds)
        await by_meaning.refresh()
    return graph
