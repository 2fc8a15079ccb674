"""Reads memories out of a store, with who holds them and the topics that they are evidence for."""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from dataclasses import dataclass

from graph_service.memory.holdings import Talk, by_memory, holdings, inferred, of_type, text_of
from graph_service.stores import EdgeRead, GraphStore
from graph_service.stores.filtering import NodeFilter
from jev_graph import Edge, Step
from jev_graph._shared.memory import schema

_ALL = 2**31 - 1
AT_ONCE = 1_000


@dataclass(frozen=True, slots=True)
class Held:
    """A memory, as one owner has it from one talk. `topics` are names, and `cues` those with their aliases."""

    id: str
    text: str
    owner: str
    talk: Talk
    details: dict[str, str]
    topics: tuple[str, ...]
    cues: str


async def edges_at(store: GraphStore, ids: Collection[str], *steps: Step) -> list[Edge]:
    found = await store.read_edges([EdgeRead(list(ids), step, _ALL) for step in steps], NodeFilter()) if ids else []
    return [edge for edges in found for edge in edges]


async def reached(store: GraphStore, ids: Collection[str], step: Step) -> set[str]:
    return {edge.ends(step.direction)[1] for edge in await edges_at(store, ids, step)}


async def ids_of(store: GraphStore, label: str) -> AsyncIterator[str]:
    after = prefix = schema.node_id(label, "")
    while ids := [node.id for node in await store.list_nodes(after, AT_ONCE) if node.id.startswith(prefix)]:
        for node_id in ids:
            yield node_id
        after = ids[-1]


async def _claims(store: GraphStore, evidence: Iterable[Edge]) -> dict[str, tuple[list[str], list[Sequence[str]]]]:
    """For each claim, the ids of its predicates and the names of each thing that it is about."""
    edges = await edges_at(store, {edge.src for edge in evidence}, schema.HAS_CLAIM.backward, schema.ABOUT.forward)
    about = of_type(edges, schema.ABOUT)
    subjects = await store.get_nodes(list({edge.dst for edge in about})) if about else {}
    claims: defaultdict[str, tuple[list[str], list[Sequence[str]]]] = defaultdict(lambda: ([], []))
    for edge in of_type(edges, schema.HAS_CLAIM):
        claims[edge.dst][0].append(edge.src)
    for edge in (edge for edge in about if edge.dst in subjects):
        claims[edge.src][1].append((subjects[edge.dst].name, *subjects[edge.dst].aliases))
    return claims


async def read_held(store: GraphStore, ids: Sequence[str], owner: str | None) -> list[tuple[Held, str]]:
    """Each with its stored vector, if any."""
    nodes = await store.get_nodes(ids)
    own = schema.OWNS_MEMORY.backward, schema.HAS_CHARACTER.forward, schema.EVIDENCED_BY.backward
    edges = await edges_at(store, nodes, *own)
    told = {(edge.src, edge.dst) for edge in edges if schema.TALKS in edge.properties}
    owned = {(edge.dst, edge.src) for edge in of_type(edges, schema.OWNS_MEMORY)}
    older = {memory for memory, _ in owned - told} | (nodes.keys() - {memory for memory, _ in owned})
    edges += await edges_at(store, older, schema.IN_SCENE.forward, schema.FROM_CONV.forward)
    around, claims, found = by_memory(edges), await _claims(store, of_type(edges, schema.EVIDENCED_BY)), []
    for memory in (nodes[node_id] for node_id in ids if node_id in nodes and schema.MEMORY in nodes[node_id].labels):
        links, text = around[memory.id], text_of(memory)
        cited = [claims[edge.src] for edge in of_type(links, schema.EVIDENCED_BY)]
        held = holdings(memory, links)
        if not held and owner is None:
            found += [
                (Held(memory.id, text, "", talk, {}, (), ""), "") for talk in inferred(memory, links, None, False)
            ]
        for each in (each for each in held.values() if owner in (None, each.owner)):
            # Another owner's claim may cite the same text.
            mine = schema.node_id(schema.PREDICATE, f"{each.owning.src}:")
            subjects = sorted(
                {names for made, about in cited if all(p.startswith(mine) for p in made) for names in map(tuple, about)}
            )
            topics, cues = tuple(names[0] for names in subjects), " ".join(name for names in subjects for name in names)
            source = each.owning.properties
            given = {
                "created_at": each.talks[0].at,
                "exported_at": source.get("exported_at"),
                "point_id": source.get("source_point_id"),
            }
            details = {key: str(value) for key, value in given.items() if value}
            found += [
                (Held(memory.id, text, each.owner, talk, details, topics, cues), each.vector) for talk in each.talks
            ]
    return found
