"""Describes a graph's relation types from the example edges in its outline."""

from collections import Counter
from collections.abc import Iterable, Sequence

from graph_service.stores import GraphStore, Outline
from graph_service.stores.naming import Naming
from jev_graph import Node
from jev_graph.v1 import graph_pb2 as pb

# Shared among the types, so that a graph with thousands of them still has a small schema.
_EXAMPLE_EDGES = 4_096
_MOST_NAME_CHARACTERS = 80
_MOST_KEYS = 200


def _keys(records: Iterable[Iterable[str]]) -> list[str]:
    return sorted({key[:200] for keys in records for key in keys})[:_MOST_KEYS]


def _end(nodes: Sequence[Node], naming: Naming) -> pb.EndSchema:
    labels = Counter(label for node in nodes for label in node.labels)
    return pb.EndSchema(
        labels=sorted(labels, key=lambda label: (-labels[label], label))[:_MOST_KEYS],
        examples=list(dict.fromkeys(node.name[:_MOST_NAME_CHARACTERS] for node in nodes)),
        property_keys=_keys(node.properties for node in nodes),
        passages=2 * sum(bool(naming.passage(node)) for node in nodes) > len(nodes),
    )


async def describe(store: GraphStore, outline: Outline) -> list[pb.LabelSchema | pb.RelationSchema]:
    share = max(_EXAMPLE_EDGES // max(len(outline.relations), 1), 2)
    examples = {name: relation.examples[:share] for name, relation in sorted(outline.relations.items())}
    nodes = await store.get_nodes(sorted({end for edges in examples.values() for e in edges for end in (e.src, e.dst)}))
    labels = [pb.LabelSchema(label=label, node_count=count) for label, count in sorted(outline.labels.items())]
    relations = [
        pb.RelationSchema(
            type=name,
            edge_count=outline.relations[name].count,
            gloss=outline.glosses.get(name, ""),
            src=_end([nodes[edge.src] for edge in edges if edge.src in nodes], store.naming),
            dst=_end([nodes[edge.dst] for edge in edges if edge.dst in nodes], store.naming),
            property_keys=_keys(edge.properties for edge in edges),
        )
        for name, edges in examples.items()
    ]
    return [*labels, *relations]
