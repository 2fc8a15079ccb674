"""Keeps a walk from starting at or reaching the nodes that the filters which always apply leave out."""

from collections.abc import Sequence

from graph_service.definitions.formulas import ROW, Glossary, rows_of
from graph_service.query.engine import Evaluation
from graph_service.query.reference.source import batches
from jev_graph import Node
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1 import model_pb2, query_pb2

# Half of the ids that a query may list, which leaves the filter room for values of its own.
_IDS_AT_ONCE = 5_000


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


async def drop_filtered(
    page: pb.GetNeighborsResponse, queries: Sequence[pb.NeighborQuery], glossary: Glossary, graph: Evaluation
) -> bool:
    """Takes those nodes out of the page, with the edges that lead to them. Says whether there were any."""
    dropped = await left_out(page.nodes, glossary, graph)
    if not dropped:
        return False
    whole = pb.GetNeighborsResponse(nodes=page.nodes, results=page.results)
    del page.nodes[:], page.results[:]
    page.nodes.extend(node for node in whole.nodes if node.id not in dropped)
    for result in whole.results:
        is_outgoing = queries[result.query_index].step.direction == model_pb2.DIRECTION_OUTGOING
        edges = (edge for edge in result.edges if (edge.dst if is_outgoing else edge.src) not in dropped)
        page.results.add(query_index=result.query_index, edges=edges, truncated=result.truncated)
    return True
