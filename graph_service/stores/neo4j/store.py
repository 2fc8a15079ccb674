"""Reads a Neo4j database as it is, in read transactions. Users' text only ever travels as parameters."""

import asyncio
import time
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from graph_service.query.tree import Query
from graph_service.settings import StoreSettings
from graph_service.stores import EdgeRead, Outline, RelationOutline, Search
from graph_service.stores.batch import Batch, Changes, Revision
from graph_service.stores.filtering import NodeFilter
from graph_service.stores.naming import name_keys
from graph_service.stores.neo4j import setup
from graph_service.stores.neo4j.database import Database
from graph_service.stores.neo4j.encoding import ELEMENT_ID, KEY_LABEL, decode_edge, decode_node, id_of, identifier
from graph_service.stores.neo4j.filtering import condition
from graph_service.stores.neo4j.full_text import NODE, FullText
from graph_service.stores.neo4j.pushdown import run_query, written
from graph_service.stores.neo4j.writer import apply_batch, apply_revision
from jev_graph import Edge, Node, Step, Value
from service_runtime.language.text import name_key

_EXAMPLES = 32
_SAMPLED = 2_000
_TYPES_PER_QUERY = 50
_MOST_NAMED = 500
_RECHECK_SECONDS = 10


_EDGE_ID = id_of("r", "startNode(r)")
_EDGE = f"[{_EDGE_ID}, type(r), {id_of('startNode(r)')}, {id_of('endNode(r)')}, properties(r)]"
# Binds n to the node `wanted`: a pair of its `id` property and its element id, one of them null.
_FIND = f"""CALL (wanted) {{
    MATCH (n:{KEY_LABEL} {{id: wanted[0]}}) RETURN n UNION MATCH (n) WHERE elementId(n) = wanted[1] RETURN n
}}"""
_NOT_YET_READ = f"(read.after IS NULL OR far > read.after[0] OR (far = read.after[0] AND {_EDGE_ID} > read.after[1]))"
# An edge's id is slow to read, so a hub's first neighbours are chosen before their edges are put in order.
_NEIGHBORS = f"""
    UNWIND $reads AS read UNWIND range(0, size(read.nodes) - 1) AS position
    WITH read, position, read.nodes[position] AS wanted {_FIND}
    CALL (n, read) {{
        MATCH PATTERN WHERE type(r) = read.type AND PASSES
        WITH r, m, {id_of("m")} AS far WHERE (size(read.among) = 0 OR far IN read.among) AND {_NOT_YET_READ}
        WITH m, far ORDER BY far LIMIT $most
        WITH DISTINCT m, far
        MATCH PATTERN WHERE type(r) = read.type AND {_NOT_YET_READ}
        WITH r ORDER BY far, {_EDGE_ID}
        RETURN collect(r) AS found
    }}
    RETURN read.number, position, [r IN found[..read.limit] | {_EDGE}]"""


class Neo4jStore:
    """A node's id is its `id` property if it is labelled Node and that is unique, and else its element id."""

    def __init__(self, settings: StoreSettings) -> None:
        self.naming = settings.naming
        self.database = Database(settings)
        self._text = FullText(self._read)
        self._keyed = False
        self._recheck_at = 0.0
        self._prepared, self._preparing = False, asyncio.Lock()

    async def _read(self, query: str, **parameters: Any) -> list[list[Any]]:
        return await self.database.read(query, keyed=await self._is_keyed(), **parameters)

    async def _is_keyed(self) -> bool:
        if not self._keyed and time.monotonic() >= self._recheck_at:
            self._keyed = await setup.is_keyed(self.database)
            self._recheck_at = time.monotonic() + _RECHECK_SECONDS
        return self._keyed

    async def _wanted(self, ids: Sequence[str]) -> list[list[str | None]]:
        keyed = await self._is_keyed()
        return [[i if keyed else None, i if ELEMENT_ID.fullmatch(i) else None] for i in dict.fromkeys(ids)]

    def _nodes(self, found: list[list[Any]]) -> list[Node]:
        return list({row[0]: self.naming.apply(decode_node(*row)) for row in found}.values())

    async def revision(self) -> str:
        """A bookmark names the last transaction that the database committed."""
        return sha256(repr(await self.database.bookmarks()).encode()).hexdigest()[:32]

    async def outline(self) -> Outline:
        hidden = KEY_LABEL if await self._is_keyed() else None
        labels = [label for (label,) in await self._read("CALL db.labels()") if label != hidden]
        types = [name for (name,) in await self._read("CALL db.relationshipTypes()")]
        # Names written out are what lets Neo4j answer from its counts.
        counts = await self._each(labels, "RETURN COUNT { (:NAME) } AS count")
        sample = f"""CALL () {{ MATCH ()-[r:NAME]->() WITH r LIMIT {_SAMPLED} RETURN collect(r) AS some }}
            CALL () {{ MATCH ()-[r:NAME]->() RETURN count(r) AS count }}
            WITH count, [i IN range(0, size(some) - 1, size(some) / {_EXAMPLES} + 1) | some[i]] AS spread
            RETURN [count, [r IN spread | {_EDGE}]] AS count"""
        relations = {
            name: RelationOutline(count, [decode_edge(*edge) for edge in edges])
            for name, (count, edges) in (await self._each(types, sample)).items()
            if count
        }
        return Outline({label: count for label, count in counts.items() if count}, relations)

    async def _each(self, names: Sequence[str], query: str) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for start in range(0, len(names), _TYPES_PER_QUERY):
            some = names[start : start + _TYPES_PER_QUERY]
            parts = (
                f"{query.replace('NAME', identifier(name))}, {number} AS number" for number, name in enumerate(some)
            )
            found |= {some[number]: value for value, number in await self._read(" UNION ALL ".join(parts))}
        return found

    async def get_nodes(self, ids: Sequence[str]) -> dict[str, Node]:
        found = await self._read(f"UNWIND $ids AS wanted {_FIND} RETURN {NODE}", ids=await self._wanted(ids))
        # Samples and examples follow this order, which would otherwise be that of Neo4j's storage.
        return {node.id: node for node in sorted(self._nodes(found), key=lambda node: node.id)}

    async def list_nodes(self, after: str, limit: int) -> list[Node]:
        query = f"MATCH (n) WITH n, {id_of('n')} AS id WHERE id > $after WITH n ORDER BY id LIMIT $limit RETURN {NODE}"
        return self._nodes(await self._read(query, after=after, limit=limit))

    async def count_relations(self, ids: Sequence[str]) -> dict[str, dict[Step, int]]:
        query = f"""UNWIND $ids AS wanted {_FIND} CALL (n) {{
                        MATCH (n)-[r]->() RETURN type(r) AS type, 'out' AS way, count(*) AS count
                        UNION ALL MATCH (n)<-[r]-() RETURN type(r) AS type, 'in' AS way, count(*) AS count
                    }} RETURN collect([{id_of("n")}, type, way, count])"""
        counts: dict[str, dict[Step, int]] = {}
        for node_id, relation, direction, count in sorted((await self._read(query, ids=await self._wanted(ids)))[0][0]):
            counts.setdefault(node_id, {})[Step(relation, direction)] = count
        return counts

    async def read_edges(self, reads: Sequence[EdgeRead], neighbors: NodeFilter) -> list[list[Edge]]:
        found: list[list[Edge]] = [[] for _ in reads]
        for direction, pattern in (("out", "(n)-[r]->(m)"), ("in", "(n)<-[r]-(m)")):
            asked = [
                {
                    "number": number,
                    "nodes": await self._wanted(read.node_ids),
                    "type": read.step.type,
                    "limit": read.limit,
                    "after": read.after,
                    "among": list(read.among),
                }
                for number, read in enumerate(reads)
                if read.step.direction == direction
            ]
            if asked:
                passes, parameters = condition(neighbors, "m")
                query = _NEIGHBORS.replace("PATTERN", pattern).replace("PASSES", passes)
                answered = await self._read(query, reads=asked, most=max(read.limit for read in reads), **parameters)
                for number, _, edges in sorted(answered, key=lambda row: row[:2]):
                    found[number] += (decode_edge(*edge) for edge in edges)
        return found

    async def passing(self, ids: Sequence[str], allowed: NodeFilter) -> list[str]:
        passes, parameters = condition(allowed, "n")
        query = f"UNWIND $ids AS wanted {_FIND} WITH n WHERE {passes} RETURN {id_of('n')}"
        return [node_id for (node_id,) in await self._read(query, ids=await self._wanted(ids), **parameters)]

    async def push_down(self, query: Query, most: int) -> list[list[Value]] | None:
        return await run_query(self.database, query, most, await self._is_keyed())

    async def statement(self, query: Query, most: int | None, headings: Sequence[str] | None) -> str:
        return written(query, most, await self._is_keyed(), headings)

    async def find_named(self, names: Sequence[str]) -> list[Node]:
        return await self.find_passing(names, NodeFilter())

    async def find_passing(self, names: Sequence[str], allowed: NodeFilter) -> list[Node]:
        keys = {name_key(name) for name in names}
        found = await self._text.named(names, allowed)
        if found is None:
            passes, parameters = condition(allowed, "n")
            query = f"""MATCH (n) WHERE any(key IN $keys WHERE any(name IN [] + n[key]
                            WHERE replace(toLower(toStringOrNull(name)), '_', ' ') IN $names)) AND {passes}
                        RETURN {NODE} LIMIT {_MOST_NAMED}"""
            properties = ["id", "name", "aliases", *self.naming.name_properties, *self.naming.alias_properties]
            lowered = list({name.lower().replace("_", " ") for name in names})
            found = await self._read(query, keys=list(dict.fromkeys(properties)), names=lowered, **parameters)
        by_id = await self.get_nodes(names)
        kept = await self.passing(list(by_id), allowed) if allowed and by_id else by_id
        nodes = {node.id: node for node in self._nodes(found)} | {node_id: by_id[node_id] for node_id in kept}
        return [node for node in nodes.values() if not keys.isdisjoint(name_keys(node))]

    async def search(self, search: Search) -> list[Node] | None:
        found = await self._text.search(search)
        return None if found is None else self._nodes(found)

    async def _prepare(self) -> None:
        async with self._preparing:
            if not self._prepared:
                await setup.prepare_for_writes(self.database, self.naming)
                self._keyed = self._prepared = True

    async def write(self, batch: Batch) -> Changes:
        await self._prepare()
        return await self.database.write(lambda transaction: apply_batch(transaction, batch))

    async def revise(self, ids: Sequence[str], hubs: Sequence[str], revision: Revision) -> Changes:
        await self._prepare()
        return await self.database.write(lambda transaction: apply_revision(transaction, ids, hubs, revision))

    async def close(self) -> None:
        await self.database.close()
