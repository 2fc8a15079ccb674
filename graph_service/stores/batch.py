"""A batch of changes, and what it makes of the records that it touches. The same for every store."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from graph_service.stores.records import BadRecordError, check, derived_id, merge_nodes, suffixed_id
from jev_graph import Edge, Node, Value
from service_runtime.language.spelling import quote


@dataclass
class Changes:
    nodes_added: int = 0
    edges_added: int = 0
    nodes_deleted: int = 0
    edges_deleted: int = 0


@dataclass(frozen=True)
class Batch:
    """Deletes, then upserts. A null property is removed unless `keep_nulls`, and those in `keep` never change."""

    nodes: Sequence[Node] = ()
    edges: Sequence[Edge] = ()
    delete_nodes: Sequence[str] = ()
    delete_edges: Sequence[str] = ()
    keep: Collection[str] = ()
    keep_nulls: bool = False

    def node_ids(self) -> list[str]:
        """The nodes that `merged_nodes` needs, in sorted order."""
        return sorted(
            {*(node.id for node in self.nodes), *(end for edge in self.edges for end in (edge.src, edge.dst))}
        )

    def edge_ids(self) -> dict[str, Edge]:
        """The ids that `merged_edges` needs, each with an edge of the batch that may have it."""
        return {edge_id: edge for edge in self.edges for edge_id in _possible_ids(edge)}

    def _properties(self, old: Mapping[str, Value], new: Mapping[str, Value]) -> dict[str, Value]:
        given = {key: value for key, value in new.items() if key not in self.keep or key not in old}
        return {k: v for k, v in {**old, **given}.items() if self.keep_nulls or v is not None or k not in given}

    def merged_nodes(self, stored: Mapping[str, Node]) -> list[Node]:
        """The nodes that are new or changed. `stored` holds them as they were given, before any naming."""
        nodes = {node_id: stored.get(node_id) or Node(node_id) for node_id in self.node_ids()}
        for node in self.nodes:
            old = nodes[node.id]
            nodes[node.id] = replace(
                merge_nodes(old, node), properties=self._properties(old.properties, node.properties)
            )
            check(nodes[node.id])
        return [node for node in nodes.values() if _differs(node, stored.get(node.id))]

    def merged_edges(self, stored: Mapping[str, Edge]) -> list[Edge]:
        """The edges that are new or changed, each with its id."""
        edges = dict(stored)
        for edge in self.edges:
            ids, ends = _possible_ids(edge), (edge.type, edge.src, edge.dst)
            same = (i for i in ids if i in edges and (edges[i].type, edges[i].src, edges[i].dst) == ends)
            edge_id = next(same, None) or next((i for i in ids if i not in edges), None)
            if edge_id is None:
                # The writer may have no right to read the other edge.
                raise BadRecordError(f"the id {quote(ids[0])} belongs to an edge of another type or with other ends")
            old = edges[edge_id].properties if edge_id in edges else {}
            edges[edge_id] = Edge(edge_id, *ends, self._properties(old, edge.properties))
            check(edges[edge_id])
        return [edge for edge in edges.values() if _differs(edge, stored.get(edge.id))]


# Makes a batch of some nodes and edges as they are stored. It may be called again if the transaction is retried.
Revision = Callable[[Mapping[str, Node], Sequence[Edge]], Batch]


def _possible_ids(edge: Edge) -> list[str]:
    return [edge.id] if edge.id else [derived_id(edge), suffixed_id(Edge("", edge.type, edge.src, edge.dst))]


def _differs(new: Node | Edge, old: Node | Edge | None) -> bool:
    # To Python 1, 1.0 and True are equal.
    return old is None or new != old or repr(sorted(new.properties.items())) != repr(sorted(old.properties.items()))
