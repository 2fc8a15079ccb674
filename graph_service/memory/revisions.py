"""The batches that add and remove memories, each made from what is stored at that moment."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from graph_service.memory.holdings import Holding, Talk, by_memory, holdings, is_meant, of_type
from graph_service.stores.batch import Batch
from jev_graph import Edge, Node, NotFoundError, Value
from jev_graph._shared.memory import Entry, schema, stamp
from jev_graph.v1.memory_pb2 import Whose

Nodes = Mapping[str, Node]


def _settled(held: Mapping[str, Holding]) -> Iterator[Edge]:
    """Talks that are only inferred are written down, before another owner's edges can blur them."""
    return (each.edge() for each in held.values() if not (each.naming and schema.TALKS in each.naming.properties))


def adding(entries: Sequence[Entry], vectors: Mapping[str, str], nodes: Nodes, edges: Sequence[Edge]) -> Batch:
    around = by_memory(edges)
    held = {node.id: holdings(node, around[node.id]) for node in nodes.values() if schema.MEMORY in node.labels}
    written = {edge.id: edge for own in held.values() for edge in _settled(own)}
    stored, new_nodes = {edge.id for edge in edges}, dict[str, Node]()
    for entry in entries:
        if entry.replaces:
            older = held.get(entry.replaces, {}).get(entry.owner)
            if not (older and any(talk.user in ("", entry.user) for talk in older.talks)):
                raise NotFoundError("UNKNOWN_MEMORY", "the owner has no such memory to replace")
        records = list(entry.records())
        for record in records:
            if isinstance(record, Node):
                new_nodes.setdefault(record.id, record)
            elif record.id not in stored:
                written.setdefault(record.id, record)
        links = [record for record in records if isinstance(record, Edge)]
        (owning,), (naming,) = of_type(links, schema.OWNS_MEMORY), of_type(links, schema.HAS_CHARACTER)
        own = held.setdefault(entry.id, {}).setdefault(entry.owner, Holding(owning, naming, []))
        talk = Talk(entry.user, entry.scene, entry.day, stamp(entry.created), entry.replaces or "", entry.more)
        same = next((number for number, each in enumerate(own.talks) if each.occasion == talk.occasion), None)
        if same is None:
            own.talks.append(talk)
        elif talk.replaces:
            own.talks[same] = replace(own.talks[same], replaces=talk.replaces)
        edge = own.edge(vectors.get(entry.id, ""))
        if edge != own.naming or edge.id not in stored:
            written[edge.id] = edge
    records = [*new_nodes.values(), *written.values()]
    keep = {key for record in records for key in record.properties}
    return Batch([*new_nodes.values()], [*written.values()], keep=keep - {schema.TALKS, schema.VECTOR})


def embedding(vectors: Mapping[str, str], nodes: Nodes, edges: Sequence[Edge]) -> Batch:
    """Gives vectors to the memories that are still there."""
    around = by_memory(edges)
    held = ((each, vectors[i]) for i in vectors if i in nodes for each in holdings(nodes[i], around[i]).values())
    return Batch(edges=[each.edge(vector) for each, vector in held])


def removing(
    ids: Sequence[str], whose: Whose, told: Callable[[set[str]], None], nodes: Nodes, edges: Sequence[Edge]
) -> Batch:
    """`told` gets the ids of the memories of which something is removed."""
    around, touched = by_memory(edges), set()
    kept_nodes: list[Node] = []
    kept_edges: list[Edge] = []
    gone_nodes: list[str] = []
    gone_edges: list[str] = []
    for memory in (nodes[node_id] for node_id in ids if node_id in nodes):
        before = holdings(memory, around[memory.id])
        after = [replace(h, talks=[t for t in h.talks if not is_meant(whose, h.owner, t)]) for h in before.values()]
        if after == list(before.values()) and whose.ListFields():
            continue
        touched.add(memory.id)
        if not (left := [each for each in after if each.talks]):
            gone_nodes.append(memory.id)
            continue
        gone_edges += [e.id for each in after if not each.talks for e in (each.owning, each.naming) if e]
        node, links, unneeded = _as_if_only(memory, around[memory.id], left)
        kept_nodes.append(node)
        kept_edges += links
        gone_edges += unneeded
    told(touched)
    return Batch(kept_nodes, kept_edges, gone_nodes, gone_edges)


def _as_if_only(memory: Node, edges: Sequence[Edge], left: Sequence[Holding]) -> tuple[Node, list[Edge], list[str]]:
    """A shared memory as its remaining owners would have written it, and the ids of its other edges."""
    links: list[Edge] = []
    first: dict[str, dict[str, Value]] = {}
    for each in left:
        earliest = {"created_at": each.talks[0].at} if each.talks[0].at else {}
        provenance = {key: each.owning.properties.get(key) for key in schema.PROVENANCE} | earliest
        links += [replace(edge, properties={**edge.properties, **earliest}) for edge in (each.owning, each.edge())]
        for talk in each.talks:
            for label, key in ((schema.SCENE, talk.scene), (schema.CONVERSATION, talk.conversation)):
                first.setdefault(schema.node_id(label, key), provenance | ({"created_at": talk.at} if talk.at else {}))
    places = [*of_type(edges, schema.IN_SCENE), *of_type(edges, schema.FROM_CONV)]
    links += [replace(edge, properties=first[edge.dst]) for edge in places if edge.dst in first]
    own = links[0].properties
    facts = {
        "created_at": own.get("created_at"),
        "exported_at": own.get("exported_at"),
        "point_id": own.get("source_point_id"),
    }
    facts |= {key: left[0].talks[0].details.get(key) for key in ("collection", "isolation")}
    return Node(memory.id, properties=facts), links, [edge.id for edge in places if edge.dst not in first]
