"""A full account of a graph's labels, relation types and properties, and how two such accounts differ."""

import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from graph_service.stores import EdgeRead, GraphStore
from graph_service.stores.filtering import NodeFilter
from jev_graph import Edge, Node, Value

UNLABELLED = ""
_NODES_PER_PAGE = 1_000
_EDGES_PER_NODE = 2_000
_WITNESSES = 32
_TYPE_NAMES = {bool: "boolean", int: "integer", float: "number", str: "text", list: "list", dict: "map"}


@dataclass
class Entry:
    """A label or a relation type. `properties` gives the types of value under each key."""

    count: int = 0
    example: str = ""
    properties: dict[str, set[str]] = field(default_factory=dict)
    ends: Counter[tuple[str, str]] = field(default_factory=Counter)
    # Pairs of ids, chosen the same way whichever way they point. They show direction where labels cannot.
    witnesses: list[tuple[int, str, str]] = field(default_factory=list)

    def add(self, example: str, properties: Mapping[str, Value]) -> None:
        self.count += 1
        self.example = self.example or example
        for key, value in properties.items():
            self.properties.setdefault(key, set()).add(_TYPE_NAMES.get(type(value), "null"))


@dataclass
class Census:
    """If not `complete`, the counts are still whole, but ends and properties come from part of the graph."""

    labels: dict[str, Entry] = field(default_factory=dict)
    relations: dict[str, Entry] = field(default_factory=dict)
    nodes: int = 0
    complete: bool = True

    def add_edge(self, edge: Edge, src: Node, dst: Node) -> None:
        entry = self.relations.get(edge.type) or self.relations.setdefault(edge.type, Entry())
        entry.add(f"{src.name} -> {dst.name}", edge.properties)
        entry.ends.update((a, b) for a in src.labels or [UNLABELLED] for b in dst.labels or [UNLABELLED])
        entry.witnesses.append((zlib.crc32(repr(sorted((edge.src, edge.dst))).encode()), edge.src, edge.dst))
        if len(entry.witnesses) > 8 * _WITNESSES:
            entry.witnesses = sorted(entry.witnesses)[:_WITNESSES]


async def take_census(store: GraphStore, most_nodes: int) -> Census:
    census, after = Census(), ""
    while nodes := await store.list_nodes(after, max(min(_NODES_PER_PAGE, most_nodes - census.nodes), 1)):
        if census.nodes >= most_nodes:
            census.complete = False
            break
        for node in nodes:
            for label in node.labels or [UNLABELLED]:
                census.labels.setdefault(label, Entry()).add(node.name, node.properties)
        edges, whole = await edges_leaving(store, nodes, _EDGES_PER_NODE)
        census.complete &= whole
        for edge, src, dst in edges:
            census.add_edge(edge, src, dst)
        census.nodes, after = census.nodes + len(nodes), nodes[-1].id
    outline = await store.outline()
    for label, count in outline.labels.items():
        census.labels.setdefault(label, Entry()).count = count
    for name, relation in outline.relations.items():
        census.relations.setdefault(name, Entry()).count = relation.count
    census.labels, census.relations = dict(sorted(census.labels.items())), dict(sorted(census.relations.items()))
    return census


async def edges_leaving(
    store: GraphStore, nodes: Sequence[Node], most: int
) -> tuple[list[tuple[Edge, Node, Node]], bool]:
    """Up to `most` edges of each type at each node, with their ends, and whether that is all of them."""
    counts = await store.count_relations([node.id for node in nodes])
    steps = sorted({step for at_node in counts.values() for step in at_node if step.direction == "out"})
    reads = [EdgeRead([i for i in counts if step in counts[i]], step, most) for step in steps]
    whole = all(counts[i][read.step] <= most for read in reads for i in read.node_ids)
    edges = [edge for found in await store.read_edges(reads, NodeFilter()) for edge in found]
    ends = {**await store.get_nodes(list({edge.dst for edge in edges})), **{node.id: node for node in nodes}}
    return [(edge, ends[edge.src], ends.get(edge.dst) or Node(edge.dst)) for edge in edges], whole


@dataclass(frozen=True)
class Difference:
    """`kind` is label, type, direction, ends or property. `first` and `second` say what each graph has."""

    kind: str
    name: str
    first: str
    second: str


def shown_ends(ends: Sequence[tuple[str, str]]) -> str:
    return ", ".join(f"{src or '()'} -> {dst or '()'}" for src, dst in ends)


def differences(first: Census, second: Census) -> Iterator[Difference]:
    for kind, ours, theirs in (("label", first.labels, second.labels), ("type", first.relations, second.relations)):
        for name in sorted({*ours, *theirs}):
            shown = name or "()"
            if name not in ours or name not in theirs:
                yield Difference(kind, shown, *("present" if name in side else "absent" for side in (ours, theirs)))
                continue
            yield from _end_differences(shown, ours[name], theirs[name])
            for key in sorted({*ours[name].properties, *theirs[name].properties}):
                one, other = (
                    " or ".join(sorted(side[name].properties.get(key, ["absent"]))) for side in (ours, theirs)
                )
                if one != other:
                    yield Difference("property", f"{shown}.{key}", one, other)


def _end_differences(name: str, ours: Entry, theirs: Entry) -> Iterator[Difference]:
    only_ours, only_theirs = set(ours.ends) - set(theirs.ends), set(theirs.ends) - set(ours.ends)
    turned = sorted(ends for ends in only_ours if ends[::-1] in only_theirs)
    if not turned:
        one, other = ({(src, dst) for _, src, dst in entry.witnesses} for entry in (ours, theirs))
        if not one & other:
            turned = sorted(pair for pair in one if pair[::-1] in other)[:1]
    if turned:
        yield Difference("direction", name, shown_ends(turned), shown_ends([ends[::-1] for ends in turned]))
    rest = sorted(only_ours - set(turned)), sorted(ends for ends in only_theirs if ends[::-1] not in turned)
    if any(rest):
        yield Difference("ends", name, *(shown_ends(ends) or "none more" for ends in rest))
