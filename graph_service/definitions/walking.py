"""Keeps a walk from the nodes and edges that the filters which always apply leave out."""

from collections.abc import Sequence

from graph_service.definitions.formulas import ROW, Glossary, rows_of
from graph_service.query.engine import Evaluation
from graph_service.query.reference.source import batches
from jev_graph import Node
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1 import model_pb2, query_pb2

# Half of the ids that a query may list, which leaves the filter room for values of its own.
_IDS_AT_ONCE = 5_000
# More than any store has between so many nodes, and a number that every database takes.
_ALL_EDGES = 2**30


async def left_out(nodes: Sequence[Node | model_pb2.Node], glossary: Glossary, graph: Evaluation) -> set[str]:
    """The ids of those among the nodes."""
    dropped = set[str]()
    for owner in {each.owner for each in glossary.always if not each.owner.is_edge}:
        for ids in batches([node.id for node in nodes if owner.name in node.labels], _IDS_AT_ONCE):
            query = rows_of(owner, query_pb2.Expression(variable=ROW))
            query.match.nodes[0].ids.extend(ids)
            rows = (await graph.table(query, len(ids))).rows
            dropped |= set(ids) - {node.id for (node,) in rows if isinstance(node, Node)}
    return dropped


async def _edges_left_out(edges: Sequence[model_pb2.Edge], glossary: Glossary, graph: Evaluation) -> set[str]:
    dropped = set[str]()
    for owner in {each.owner for each in glossary.always if each.owner.is_edge}:
        for some in batches([edge for edge in edges if edge.type == owner.name], _IDS_AT_ONCE // 2):
            query = rows_of(owner, query_pb2.Expression(variable=ROW))
            src, dst = query.match.nodes
            src.ids.extend({edge.src for edge in some})
            dst.ids.extend({edge.dst for edge in some})
            rows = (await graph.table(query, _ALL_EDGES)).rows
            dropped |= {edge.id for edge in some} - {edge_id for (edge_id,) in rows}
    return dropped


async def drop_filtered(
    page: pb.GetNeighborsResponse, queries: Sequence[pb.NeighborQuery], glossary: Glossary, graph: Evaluation
) -> bool:
    """Takes those nodes and edges out of the page, with what they leave loose. Says whether there were any."""
    nodes = await left_out(page.nodes, glossary, graph)
    edges = await _edges_left_out([edge for result in page.results for edge in result.edges], glossary, graph)
    if not (nodes or edges):
        return False
    whole = pb.GetNeighborsResponse(nodes=page.nodes, results=page.results)
    del page.nodes[:], page.results[:]
    reached = set[str]()
    for result in whole.results:
        is_outgoing = queries[result.query_index].step.direction == model_pb2.DIRECTION_OUTGOING
        kept = page.results.add(query_index=result.query_index, truncated=result.truncated)
        for edge in result.edges:
            if edge.id not in edges and (far := edge.dst if is_outgoing else edge.src) not in nodes:
                kept.edges.append(edge)
                reached.add(far)
    page.nodes.extend(node for node in whole.nodes if node.id in reached)
    return True
