"""Applies a batch in one Neo4j transaction."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

from neo4j import AsyncManagedTransaction

from graph_service.stores.batch import Batch, Changes, Revision
from graph_service.stores.neo4j.database import rows
from graph_service.stores.neo4j.encoding import KEY_LABEL, decode_edge, decode_node, encode
from graph_service.stores.records import derived_id
from jev_graph import Edge

_MOST_PARTS = 24
_EDGE = "elementId(r), r.id, type(r), a.id, b.id, properties(r)"
# Without the sub-query, Neo4j may seek only one end, and read all of a hub's edges for each place.
AT_PLACES = f"""UNWIND $places AS place
    CALL (place) {{ MATCH (a:{KEY_LABEL} {{id: place[1]}}), (b:{KEY_LABEL} {{id: place[2]}}) RETURN a, b }}
    MATCH (a)-[r]->(b) WHERE r.id = place[0] RETURN {_EDGE}"""


def _possible_ends(edge_id: str) -> Iterator[tuple[str, str]]:
    """Every src and dst that could have derived the id."""
    for spelling in {edge_id, edge_id.rpartition("#")[0]}:
        first, *parts = spelling.split(":")
        if first == "edge" and len(parts) <= _MOST_PARTS:
            for src, dst in combinations(range(1, len(parts)), 2):
                yield ":".join(parts[src:dst]), ":".join(parts[dst:])


async def _find_edges(
    transaction: AsyncManagedTransaction, wanted: Mapping[str, Edge | None], checked: bool
) -> dict[str, tuple[str, Edge]]:
    """Stored edges by id, each with its element id. If `checked`, an id can only be at its own edge's ends."""
    places = {(edge_id, edge.src, edge.dst) for edge_id, edge in wanted.items() if edge}
    places |= {(edge_id, *ends) for edge_id in wanted if not checked for ends in _possible_ends(edge_id)}
    found = await rows(transaction, AT_PLACES, places=list(places)) if places else []
    # Neo4j has no index over all edges, so an id that does not tell its ends takes a scan.
    seen = {row[1] for row in found}
    unplaced = [i for i, edge in wanted.items() if i not in seen and not (edge and i.startswith(derived_id(edge)))]
    if unplaced and not checked:
        scan = f"MATCH (a:{KEY_LABEL})-[r]->(b) WHERE r.id IN $ids RETURN {_EDGE}"
        found += await rows(transaction, scan, ids=unplaced)
    return {row[1]: (row[0], decode_edge(*row[1:])) for row in found}


async def apply_batch(transaction: AsyncManagedTransaction, batch: Batch, checked: bool = False) -> Changes:
    changes = Changes()
    if batch.delete_edges:
        doomed = await _find_edges(transaction, dict.fromkeys(batch.delete_edges), checked)
        query = "MATCH ()-[r]->() WHERE elementId(r) IN $ids DELETE r"
        await rows(transaction, query, ids=[element for element, _ in doomed.values()])
        changes.edges_deleted = len(doomed)
    if batch.delete_nodes:
        query = f"MATCH (n:{KEY_LABEL}) WHERE n.id IN $ids DETACH DELETE n"
        counters = (await (await transaction.run(query, ids=list(batch.delete_nodes))).consume()).counters
        changes.nodes_deleted = counters.nodes_deleted
        changes.edges_deleted += counters.relationships_deleted

    # Setting a property locks the node, so what is read next is still true at the commit.
    query = f"""UNWIND $ids AS id MERGE (n:{KEY_LABEL} {{id: id}}) SET n.id = id
                RETURN collect([id, labels(n), properties(n)])"""
    locked = await transaction.run(query, ids=batch.node_ids())
    stored = {row[0]: decode_node(*row) for row in (await locked.values())[0][0]}
    changes.nodes_added = (await locked.consume()).counters.nodes_created
    if nodes := batch.merged_nodes(stored):
        query = f"""UNWIND $nodes AS node MATCH (n:{KEY_LABEL} {{id: node.stored.id}})
                    SET n = node.stored SET n:$(node.labels)"""
        await rows(transaction, query, nodes=[{"stored": encode(n), "labels": [KEY_LABEL, *n.labels]} for n in nodes])

    found = await _find_edges(transaction, batch.edge_ids(), checked)
    edges = batch.merged_edges({edge_id: edge for edge_id, (_, edge) in found.items()})
    if changed := [[found[edge.id][0], encode(edge)] for edge in edges if edge.id in found]:
        query = "UNWIND $edges AS edge MATCH ()-[r]->() WHERE elementId(r) = edge[0] SET r = edge[1]"
        await rows(transaction, query, edges=changed)
    if new := [[edge.src, edge.dst, edge.type, encode(edge)] for edge in edges if edge.id not in found]:
        query = f"""UNWIND $edges AS edge MATCH (a:{KEY_LABEL} {{id: edge[0]}}), (b:{KEY_LABEL} {{id: edge[1]}})
                    CREATE (a)-[r:$(edge[2])]->(b) SET r = edge[3]"""
        await rows(transaction, query, edges=new)
    changes.edges_added = len(new)
    return changes


async def apply_revision(
    transaction: AsyncManagedTransaction, ids: Sequence[str], hubs: Sequence[str], revision: Revision
) -> Changes:
    # A node that does not exist cannot be locked, so it is made, and removed again unless the batch wants it.
    query = f"""UNWIND $ids AS id MERGE (n:{KEY_LABEL} {{id: id}}) SET n.id = id
                RETURN id, labels(n), properties(n), EXISTS {{ (n)--() }}"""
    locked = await rows(transaction, query, ids=sorted({*ids, *hubs}))
    absent = {node_id for node_id, labels, stored, linked in locked if not linked and len(labels) == len(stored) == 1}
    query = f"""MATCH (n:{KEY_LABEL})-[r]-() WHERE n.id IN $ids WITH DISTINCT r
                WITH r, startNode(r) AS a, endNode(r) AS b WHERE r.id IS NOT NULL RETURN {_EDGE}"""
    edges = [decode_edge(*row[1:]) for row in await rows(transaction, query, ids=list(ids))]
    batch = revision({row[0]: decode_node(*row[:3]) for row in locked if row[0] not in absent}, edges)
    unwanted = sorted(absent - {*batch.node_ids()})
    return await apply_batch(transaction, replace(batch, delete_nodes=[*batch.delete_nodes, *unwanted]))
