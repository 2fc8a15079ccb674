"""The named graphs that one service holds."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from typing import cast

from graph_service.access.guarded import guarded
from graph_service.access.patterns import check_patterns
from graph_service.access.tenancy import Tenancy
from graph_service.definitions.formats import files as definition_files
from graph_service.definitions.formats.files import Files, read_files
from graph_service.definitions.opening import open_defined, structure
from graph_service.definitions.serving import Definitions
from graph_service.ingest.serving.watching import changes, is_watched, state_of
from graph_service.query.engine import Evaluation
from graph_service.query.profile import Profile
from graph_service.query.profile.cache import Profiles
from graph_service.seeds import SeedResolver
from graph_service.seeds.lexical import LexicalResolver
from graph_service.settings import StoreSettings, shown_source
from graph_service.stores import GraphStore, Outline, TableStore, WritableStore, table_keys
from graph_service.stores.filtering import Filter
from graph_service.stores.measured import MeasuredStore
from jev_graph import InvalidArgumentError, JevGraphError, NotFoundError, PermissionDeniedError, UnavailableError
from service_runtime.callers.auth import current_caller
from service_runtime.language.spelling import unknown
from service_runtime.logs import log
from service_runtime.settings import Access
from service_runtime.settings.plugins import load_plugin

# How long an outline is trusted when its store has no revision.
_OUTLINE_SECONDS = 60
# A store that was replaced stays open this long, for the calls that still use it.
_LINGER_SECONDS = 60
_STALE = (
    "the graph's source has changed or gone and cannot be read, so its earlier version is served: see the server's log"
)
_STALE_DEFINITIONS = (
    "the definitions have changed and are wrong, so their earlier version is used: see the server's log"
)


class Graph:
    def __init__(
        self,
        name: str,
        store: GraphStore,
        settings: StoreSettings,
        resolver: SeedResolver | None = None,
        files: Files | None = None,
    ) -> None:
        self._unmeasured = store
        # For writes, and for memories, which go back to their owner as they were given.
        self.unguarded = cast(GraphStore, MeasuredStore(store, name))
        self.store = guarded(self.unguarded, settings.tables)
        if settings.writable and not isinstance(store, WritableStore):
            raise InvalidArgumentError("READ_ONLY", f"store.writable is set, but a {type(store).__name__} is read-only")
        self.writer = cast(WritableStore, self.unguarded) if settings.writable else None
        self.resolver = resolver or _resolver(settings)
        self.profiles = Profiles(self.store, self.outline, settings.properties)
        self.definitions = Definitions(files or Files(), self.store, settings, self.whole)
        self.tenancy = Tenancy(settings.tenancy, self.store, self._whole_profile)
        self.encoder = settings.seeds.encoder
        self.date_order = settings.date_order
        # Why an earlier version is served, if one is.
        self.staleness = ""
        self._glosses = settings.glosses
        self._outline: tuple[str, float, Outline] | None = None
        self._reading = asyncio.Lock()

    @property
    def notice(self) -> str:
        """A warning for every reply that has warnings."""
        return "; ".join(filter(None, (self.staleness, *table_keys(self.store).warnings)))

    async def _whole_profile(self) -> Profile:
        return await self.profiles.recent(await self.store.revision(), Filter())

    async def close(self) -> None:
        await self.profiles.close()
        await self._unmeasured.close()

    async def whole(self) -> Evaluation:
        """With no caller's filter, and without the definitions."""
        profile = await self.profiles.get(await self.store.revision(), Filter())
        return Evaluation(self.store, profile, Filter(), self.date_order)

    def stamped(self, revision: str) -> str:
        """The revision that callers are told. Answers change with the definitions, so it does too."""
        digest = self.definitions.files.digest
        return f"{revision}+{digest}" if revision and digest else revision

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
    catalog, retiring, replacing = Catalog({}), set[asyncio.Task[None]](), asyncio.Lock()

    async def owned(name: str, files: Files) -> Graph:
        store = await open_defined(settings[name], files)
        try:
            return await _prepared(name, store, settings[name], resolver, files)
        except BaseException:
            await store.close()
            raise

    async def retire(graph: Graph) -> None:
        try:
            await asyncio.sleep(_LINGER_SECONDS)
        finally:
            await graph.close()

    def swap(name: str, graph: Graph) -> None:
        retiring.add(task := asyncio.create_task(retire(catalog.graphs[name])))
        task.add_done_callback(retiring.discard)
        catalog.graphs[name] = graph

    def look(name: str, own: StoreSettings) -> object:
        """Its files, and a database's columns and keys."""
        store = catalog.graphs[name].store
        return state_of(own) if is_watched(own) else None, cast(TableStore, store).layout() if table_keys(
            store
        ).tables else None

    async def follow(name: str, served: object) -> None:
        async for _ in changes(settings[name], served, partial(look, name)):
            try:
                async with replacing:
                    swap(name, await owned(name, catalog.graphs[name].definitions.files))
            except JevGraphError as error:
                log.warning("the graph's files changed, and cannot be read", graph=name, detail=error.message)
                catalog.graphs[name].staleness = _STALE
                continue
            log.info("the graph's files changed, and were read again", graph=name)

    async def redefine(name: str) -> None:
        files, graph = await asyncio.to_thread(read_files, settings[name].definitions), catalog.graphs[name]
        has_new_keys = table_keys(graph.store).tables and structure(files) != structure(graph.definitions.files)
        if graph.staleness == _STALE:
            # The graph's new files may have been refused only because the old definitions did not fit them.
            with suppress(JevGraphError):
                return swap(name, await owned(name, files))
        if has_new_keys and name not in stores:
            return swap(name, await owned(name, files))
        await graph.definitions.update(files)
        graph.staleness = graph.staleness.removeprefix(_STALE_DEFINITIONS)
        return None

    async def follow_definitions(name: str, served: object) -> None:
        async for _ in changes(settings[name], served, lambda own: definition_files.state_of(own.definitions)):
            try:
                async with replacing:
                    await redefine(name)
            except JevGraphError as error:
                log.warning("the definitions changed, and are wrong", graph=name, detail=error.message)
                catalog.graphs[name].staleness = catalog.graphs[name].staleness or _STALE_DEFINITIONS
            else:
                log.info("the definitions changed, and were read again", graph=name)

    following = []
    try:
        for name, own in sorted(settings.items()):
            files, state = (
                read_files(own.definitions),
                state_of(own) if name not in stores and is_watched(own) else None,
            )
            catalog.graphs[name] = await (
                _prepared(name, stores[name], own, resolver, files) if name in stores else owned(name, files)
            )
            layout = table_keys(catalog.graphs[name].store).layout
            if name not in stores and own.watch_seconds and (state or layout):
                following.append(asyncio.create_task(follow(name, (state, layout))))
            if own.definitions and own.watch_seconds:
                following.append(asyncio.create_task(follow_definitions(name, files.state)))
        yield catalog
    finally:
        # A store is opened on a thread, which goes on when its task is cancelled, and nothing would close it.
        async with replacing:
            for task in (tasks := [*following, *retiring]):
                task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for name, graph in catalog.graphs.items():
            await (graph.profiles.close() if name in stores else graph.close())


async def _prepared(
    name: str, store: GraphStore, settings: StoreSettings, resolver: SeedResolver | None, files: Files
) -> Graph:
    graph = Graph(name, store, settings, resolver, files)
    # A store that is down holds back no other graph. Its definitions are then compiled at its first call.
    with suppress(UnavailableError):
        await check_patterns(graph.store, settings, graph.profiles)
        await graph.definitions.current()
    if settings.seeds.embedding:
        from graph_service.seeds.embedding import EmbeddingResolver

        graph.resolver = by_meaning = EmbeddingResolver(graph.resolver, graph.store, settings.seeds)
        await by_meaning.refresh()
    return graph
