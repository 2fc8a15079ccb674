"""GraphStore on a SQL database. Every node, edge and table comes from its live rows."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from graph_service.ingest.serving.file_index import cache_folder, digest, names_family
from graph_service.query.tree import Query
from graph_service.settings import StoreSettings
from graph_service.stores import EdgeRead, Outline, RelationSample, Search
from graph_service.stores.filtering import NodeFilter
from graph_service.stores.naming import Naming, name_keys
from graph_service.stores.relational.showing import headed, portable
from graph_service.stores.relational.statement import Statement
from graph_service.stores.sql.backends.sqlite import PlainSqlite, SqliteBackend
from graph_service.stores.sql.changes import Changes, last_rows
from graph_service.stores.sql.database import Database, OutOfRangeError
from graph_service.stores.sql.fetching.pushdown import shows_hidden, statement_for
from graph_service.stores.sql.fetching.reads import Reads
from graph_service.stores.sql.keys import by_table
from graph_service.stores.sql.name_index import Built, NameIndex
from graph_service.stores.sql.schema.mapping import Entity, GraphMapping
from graph_service.stores.sql.schema.report import describe_mapping
from graph_service.stores.sql.schema.telling import keys_of
from graph_service.stores.sql.schema.wording import noun
from graph_service.stores.sqlite.store import MOST_NAMESAKES
from jev_graph import Edge, Node, Step, Value
from service_runtime.language.text import name_key

# Each write to a larger or a wide file would cost seconds, so like a server it has no revision.
_REVISED_BYTES = 64 << 20
_STATEMENTS = 64
# The index knows no scopes, so under one it is asked for this many times as much.
_SCOPED_SEARCH = 20
_MOST_NAMES = 600


class SqlStore:
    """`place` says which database this is, with no secret. `file` holds it, unless a server does."""

    def __init__(
        self,
        database: Database,
        mapping: GraphMapping,
        settings: StoreSettings,
        place: str,
        file: Path | None,
        changes: Changes,
    ) -> None:
        self.mapping = mapping
        self.naming = Naming(name_properties=tuple({name: None for e in mapping.nodes.values() for name in e.name}))
        converted = _is_converted(file, settings.source)
        kept_at, layout = _kept_at(place, settings), changes.first_layout
        self.table_keys = replace(
            keys_of(mapping, database.dialect),
            converted=converted,
            kept_at=kept_at,
            layout=layout,
            warnings=mapping.warnings,
        )
        self._changes = changes
        self._last_rows: tuple[str, dict[str, object]] = "", {}
        self.scans = database.backend.scans
        self._database = database
        self._file = file
        self._reads = Reads(mapping, database, self.table_keys.is_wide)
        self._index = NameIndex(database, self._reads, mapping, settings.tables, place, self.table_keys.is_wide)
        compiling = partial(statement_for, mapping=mapping, dialect=database.dialect, backend=database.backend)
        self._statement = lru_cache(_STATEMENTS)(compiling)

    async def revision(self) -> str:
        self._changes.note_use()
        is_costly = self.table_keys.is_wide or self._changes.size() > _REVISED_BYTES
        return "" if is_costly else self._changes.state()

    async def state(self) -> str:
        return self._changes.state()

    def layout(self) -> str | None:
        return self._changes.layout()

    async def outline(self) -> Outline:
        return await self._database.run(self._reads.outline)

    async def describe_mapping(self) -> dict[str, Any]:
        return describe_mapping(self.mapping, await self.outline())

    async def get_nodes(self, ids: Sequence[str]) -> dict[str, Node]:
        return await self._database.run(partial(self._reads.get_nodes, ids=ids)) if ids else {}

    async def list_nodes(self, after: str, limit: int) -> list[Node]:
        return await self._database.run(partial(self._reads.list_nodes, after=after, limit=limit))

    async def sample_nodes(self, label: str, limit: int) -> list[Node]:
        return await self._database.run(partial(self._reads.sample_nodes, label=label, limit=limit))

    async def sample_relation(self, name: str, limit: int) -> RelationSample:
        return await self._database.run(partial(self._reads.sample_relation, name=name, limit=limit))

    async def count_relations(self, ids: Sequence[str]) -> dict[str, dict[Step, int]]:
        if self._file and self._file.exists() and not by_table(self.mapping.nodes, ids):
            # Health checks ask this of an id that is in no table, and must not keep a file locked.
            return {}
        return await self._database.run(partial(self._reads.count_relations, ids=ids))

    async def read_edges(self, reads: Sequence[EdgeRead], neighbors: NodeFilter) -> list[list[Edge]]:
        return await self._database.run(lambda db: [self._reads.read_edges(db, read, neighbors) for read in reads])

    async def passing(self, ids: Sequence[str], allowed: NodeFilter) -> list[str]:
        return await self._database.run(partial(self._reads.passing, ids=ids, allowed=allowed))

    async def find_named(self, names: Sequence[str]) -> list[Node]:
        return await self.find_passing(names, NodeFilter())

    async def find_passing(self, names: Sequence[str], allowed: NodeFilter) -> list[Node]:
        """By the index, and in the live rows of the tables that it may not cover."""
        state, names = self._changes.state(), sorted(names, key=len)[:_MOST_NAMES]
        index = await self._index.get(state)
        indexed = await index.store.find_passing(names, replace(allowed, scopes=()))
        # The index knows no scopes, so other callers' namesakes may have taken all of its room.
        is_crowded = bool(allowed.scopes) and len(indexed) >= MOST_NAMESAKES
        spelt = [*{*names, *(node.name for node in indexed)}] if is_crowded else names
        # Where a row is dear to read again, the index is believed until it is renewed.
        believed, ids = ([*indexed], []) if self.scans else ([], [node.id for node in indexed])
        changed = () if self.scans else await self._changed(index, state, names)
        unsure = [e for e, share in self._index.shares.items() if is_crowded or e in changed or e.table.rows > share]
        numbered = self._numbered(names)

        def read(connection: sa.Connection) -> list[Node]:
            live = [node_id for entity in unsure for node_id in self._reads.named(connection, entity, spelt, allowed)]
            return list(self._reads.get_nodes(connection, [*ids, *live, *numbered]).values())

        keys = {name_key(name) for name in names}
        found = await self._database.run(read) if ids or unsure or numbered else []
        nodes = [*{node.id: node for node in (*believed, *found)}.values()]
        for node in nodes:
            if node.id in numbered and numbered[node.id] != node.name:
                node.aliases += (numbered[node.id],)
        nodes = [node for node in nodes if not keys.isdisjoint(name_keys(node)) and allowed.passes(node)]
        if not (nodes and allowed.scopes):
            return nodes
        passing = set(await self.passing([node.id for node in nodes], allowed))
        return [node for node in nodes if node.id in passing]

    async def _changed(self, index: Built, state: str, names: Sequence[str]) -> Collection[Entity]:
        """The tables that the index may be behind on. Of a wide file, only those that grew or that are named."""
        if state and index.state == state:
            return ()
        if not (state and self.table_keys.is_wide):
            return self._index.shares
        if self._last_rows[0] != state:
            tables = [entity.table for entity in self._index.shares]
            self._last_rows = state, await self._database.run(partial(last_rows, tables=tables))
        now, asked = self._last_rows[1], {name.lower() for name in names}
        grown = {label for label, last in now.items() if index.last_rows.get(label) != last}
        return {e for e in self._index.shares if e.label in grown or e.label not in now or noun(e.table) in asked}

    async def find_values(
        self, label: str, keys: Sequence[str], texts: Sequence[str], allowed: NodeFilter
    ) -> list[Node]:
        entity = self.mapping.nodes[label]
        shown = tuple(key for key in keys if key in entity.shown)
        return await self._database.run(
            lambda connection: self._reads.holding(connection, entity, shown, texts, allowed)
        )

    def _numbered(self, names: Sequence[str]) -> dict[str, str]:
        """The ids that names such as "order 10248" stand for, each with that name."""
        found = {}
        for entity in self.mapping.nodes.values():
            kind = f"{noun(entity.table)} "
            for key in (name[len(kind) :].lstrip(" #") for name in names if name.lower().startswith(kind)):
                found[f"{entity.label}:{key}"] = kind + key
        return found

    async def search(self, search: Search) -> list[Node]:
        allowed = search.allowed
        wider = search.limit * (_SCOPED_SEARCH if allowed.scopes else 1)
        index = await self._index.get(self._changes.state())
        found = await index.store.search(replace(search, limit=wider, allowed=replace(allowed, scopes=())))
        ids = [node.id for node in found]
        if allowed.scopes:
            ids = [*filter(set(await self.passing(ids, allowed)).__contains__, ids)]
        nodes = {node.id: node for node in found} if self.scans else await self.get_nodes(ids)
        return [nodes[node_id] for node_id in ids if node_id in nodes]

    async def push_down(self, query: Query, most: int) -> list[list[Value]] | None:
        def run(connection: sa.Connection) -> list[list[Value]] | None:
            statement = self._statement(query, most)
            return statement.decode(connection.execute(statement.sql).all()) if statement else None

        try:
            return await self._database.run(run)
        except OutOfRangeError:
            return None

    async def statement(self, query: Query, most: int | None, headings: Sequence[str] | None) -> str | None:
        database = self._database

        def text(statement: Statement | None) -> str | None:
            sql = headed(statement, headings) if statement else None
            return None if sql is None or shows_hidden(sql, self.mapping) else database.written(sql)

        def shown(connection: sa.Connection) -> str | None:
            own = text(self._statement(query, most))
            if own is None or not isinstance(database.backend, SqliteBackend):
                return own
            plain = text(statement_for(query, most, self.mapping, database.dialect, PlainSqlite()))
            return portable(own, plain, lambda sql: connection.exec_driver_sql(sql).all())

        try:
            return await database.run(shown)
        except OutOfRangeError:
            return None

    async def close(self) -> None:
        await self._index.close()
        await asyncio.to_thread(self._database.close)


def _is_converted(file: Path | None, source: str) -> bool:
    return file is not None and "://" not in source and file.resolve() != Path(source or file).expanduser().resolve()


def _kept_at(place: str, settings: StoreSettings) -> Path:
    recipe = settings.model_dump(include={"tables", "properties"}), version("jev-graph")
    return cache_folder() / f"{names_family(place)}-profile-{digest(recipe)}"
