"""An index of a database's names and short texts, in our cache. It says which rows to read, if reading is cheap."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import sqlalchemy as sa

from graph_service.access.redacting import Redactor
from graph_service.access.signs import is_credential
from graph_service.ingest.serving.file_index import cache_folder, digest, names_family
from graph_service.settings import TablesSettings
from graph_service.stores.naming import Naming
from graph_service.stores.sql.changes import last_rows
from graph_service.stores.sql.database import Database
from graph_service.stores.sql.fetching.reads import Reads
from graph_service.stores.sql.schema.mapping import Entity, GraphMapping
from graph_service.stores.sqlite.drafts import draft_in, is_whole
from graph_service.stores.sqlite.layout import FORMAT_VERSION
from graph_service.stores.sqlite.loading import build
from graph_service.stores.sqlite.store import SqliteStore
from jev_graph import FailedPreconditionError, Node
from service_runtime.logs import log

# An index of fewer rows is quicker to make again than to keep.
_KEPT_ROWS = 5_000
_NAMING = Naming(name_properties=(), alias_properties=())
# A replaced index stays open this long, for the lookups that began on it.
_LINGER_SECONDS = 30


def shares(mapping: GraphMapping, most: int) -> dict[Entity, int]:
    """How many rows of each table to index. Small tables are whole, and the rest share what is left."""
    waiting = sorted((e for e in mapping.nodes.values() if e.name or e.aliases), key=lambda entity: entity.table.rows)
    found = {}
    for number, entity in enumerate(waiting):
        found[entity] = most // (len(waiting) - number)
        most -= min(entity.table.rows, found[entity])
    return found


@dataclass(frozen=True)
class Built:
    """As of `state`, which is empty where the database cannot tell when it has changed."""

    store: SqliteStore
    state: str
    at: float
    last_rows: Mapping[str, object]


class NameIndex:
    """`place` says which database this is, with no secret. Of a wide one only names are indexed, and less often."""

    def __init__(
        self,
        database: Database,
        reads: Reads,
        mapping: GraphMapping,
        settings: TablesSettings,
        place: str,
        is_wide: bool,
    ) -> None:
        self._database = database
        self._reads = reads
        self._is_wide = is_wide
        self._refresh_seconds = settings.refresh_seconds
        # A column that is served may hold a secret among its other values.
        self._redactor = Redactor(TablesSettings(reveal=settings.reveal))
        self._reveals = bool(settings.reveal)
        self.shares = shares(mapping, settings.max_indexed_rows)
        self._family = names_family(place)
        read = [(e.label, e.plain, e.key, e.name, e.aliases) for e in self.shares]
        self._recipe = read, is_wide, settings.reveal, settings.max_indexed_rows, FORMAT_VERSION, version("jev-graph")
        self._is_small = sum(min(entity.table.rows, share) for entity, share in self.shares.items()) <= _KEPT_ROWS
        self._built: Built | None = None
        self._building: asyncio.Task[None] | None = None
        self._retired: list[tuple[float, SqliteStore]] = []

    async def get(self, state: str) -> Built:
        """An outdated index serves while the next is made, unless that is quick."""
        built = self._built
        expired = built and time.time() > built.at + self._refresh_seconds
        if built and ((state and built.state == state) or not (expired or (state and not self._is_wide))):
            return built
        if self._building is None or self._building.done():
            self._building = asyncio.create_task(self._renew(state))
            self._building.add_done_callback(lambda task: task.cancelled() or task.exception())
        if built is None or self._is_small:
            await asyncio.shield(self._building)
        assert self._built
        return self._built

    async def _renew(self, state: str) -> None:
        path = cache_folder() / f"{self._family}-{digest((self._recipe, state))}.sqlite"
        began, tables = time.time(), [entity.table for entity in self.shares if state and self._is_wide]
        last = await self._database.run(partial(last_rows, tables=tables)) if tables else {}
        if self._is_small:
            nodes = await self._database.run(lambda connection: [*self._nodes(connection)])
            store = await asyncio.to_thread(SqliteStore.in_memory, nodes, _NAMING)
        else:
            if not (is_whole(path) and (state or began < path.stat().st_mtime + self._refresh_seconds)):
                log.info("indexing names", database=self._database.name)
                await self._database.run(lambda connection: self._write(path, lambda: self._nodes(connection)))
            store, began = SqliteStore.open(path), path.stat().st_mtime
        while self._retired and time.time() > self._retired[0][0]:
            await self._retired.pop(0)[1].close()
        if self._built:
            self._retired.append((time.time() + _LINGER_SECONDS, self._built.store))
        self._built = Built(store, state, began, last)

    def _nodes(self, connection: sa.Connection) -> Iterator[Node]:
        for entity, share in self.shares.items():
            for node in self._reads.names(connection, entity, share, not self._is_wide):
                self._redactor.see(node)
                # A rare secret among a table's keys stays out of the cache.
                if self._reveals or not is_credential(node.id.partition(":")[2]):
                    yield self._redactor.redacted(node)

    def _write(self, path: Path, read: Callable[[], Iterator[Node]]) -> None:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with draft_in(path.parent) as draft:
                build(draft, read(), _NAMING)
                draft.replace(path)
        except (OSError, sqlite3.DatabaseError) as error:
            message = f"cannot index names into {path.parent}: {error}. Set JEV_GRAPH_CACHE"
            raise FailedPreconditionError("CACHE_UNWRITABLE", message) from None
        # One made under other settings may hold a column that is hidden now.
        for outdated in set(path.parent.glob(f"{self._family}-*.sqlite")) - {path}:
            with suppress(OSError):
                outdated.unlink()

    async def close(self) -> None:
        if self._building:
            self._building.cancel()
            await asyncio.gather(self._building, return_exceptions=True)
        for store in [*(store for _, store in self._retired), *([self._built.store] if self._built else [])]:
            await store.close()
