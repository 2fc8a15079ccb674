"""Removes what an offline pipeline drew from memories, once those go."""

from collections.abc import Collection
from typing import cast

from graph_service.memory.reading import edges_at, reached
from graph_service.stores import GraphStore, WritableStore
from graph_service.stores.batch import Batch
from jev_graph import Step
from jev_graph._shared.memory import schema


async def _only_from(store: GraphStore, ids: Collection[str], step: Step, doomed: Collection[str]) -> set[str]:
    """Those of the nodes from which the step leads only to doomed ones."""
    ends = (edge.ends(step.direction) for edge in await edges_at(store, ids, step))
    return set(ids) - {near for near, far in ends if far not in doomed}


async def _holders(store: GraphStore, claim: str) -> set[str]:
    ids = {claim}
    for kind in (schema.HAS_CLAIM, schema.HAS_PREDICATE, schema.HAS_DOMAIN):
        ids = await reached(store, ids, kind.backward)
    return ids


async def _remove(store: GraphStore, claims: set[str], edges: Collection[str], frames: Collection[str] = ()) -> None:
    """With the subjects, predicates and domains that only these claims account for."""
    about = await store.get_nodes(list(await reached(store, claims, schema.ABOUT.forward)))
    subjects = [node.id for node in about.values() if not set(schema.SUBJECTS).isdisjoint(node.labels)]
    doomed, level = {*claims, *frames, *await _only_from(store, subjects, schema.ABOUT.backward, claims)}, claims
    for kind in (schema.HAS_CLAIM, schema.HAS_PREDICATE):
        level = await _only_from(store, await reached(store, level, kind.backward), kind.forward, level)
        doomed |= level
    if doomed or edges:
        await cast(WritableStore, store).write(Batch(delete_nodes=sorted(doomed), delete_edges=sorted(edges)))


async def withdraw_evidence(store: GraphStore, gone: Collection[str], given_up: Collection[tuple[str, str]]) -> None:
    """Claims stop citing the memories that are `gone`, and a claim that then cites nothing goes too.

    `given_up` has each Character and memory where the text stays for others. Only that Character's claims let go.
    """
    evidence = await edges_at(store, {*gone, *(memory for _, memory in given_up)}, schema.EVIDENCED_BY.backward)
    withdrawn = {}
    for edge in evidence:
        holders = set() if edge.dst in gone else await _holders(store, edge.src)
        if edge.dst in gone or (holders and all((holder, edge.dst) in given_up for holder in holders)):
            withdrawn[edge.id] = edge.src
    citing = await edges_at(store, set(withdrawn.values()), schema.EVIDENCED_BY.forward)
    await _remove(store, set(withdrawn.values()) - {edge.src for edge in citing if edge.id not in withdrawn}, withdrawn)


async def remove_claims_of(store: GraphStore, character: str) -> None:
    domains = await reached(store, [character], schema.HAS_DOMAIN.forward)
    predicates = await reached(store, domains, schema.HAS_PREDICATE.forward)
    await _remove(store, await reached(store, predicates, schema.HAS_CLAIM.forward), (), {*domains, *predicates})
