"""Removes a user, and everything that only they account for."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import cast

import numpy as np

from graph_service.memory.library import Library
from graph_service.memory.reading import AT_ONCE, edges_at, reached
from graph_service.memory.revisions import removing
from graph_service.stores import EdgeRead, GraphStore, WritableStore
from graph_service.stores.batch import Batch
from graph_service.stores.filtering import NodeFilter
from jev_graph import Edge, Step
from jev_graph._shared.memory import schema
from jev_graph.v1.memory_pb2 import Whose


async def _delete(store: GraphStore, ids: Collection[str]) -> None:
    if ids:
        await cast(WritableStore, store).write(Batch(delete_nodes=sorted(ids)))


async def _only_from(store: GraphStore, ids: Collection[str], step: Step, doomed: Collection[str]) -> set[str]:
    """Those of the nodes from which the step leads only to doomed ones."""
    ends = (edge.ends(step.direction) for edge in await edges_at(store, ids, step))
    return set(ids) - {near for near, far in ends if far not in doomed}


async def _erase_claims(store: GraphStore, character: str, memories: Collection[str]) -> None:
    """The user's own, and those that cite only these memories. Each node goes before what leads to it."""
    domains = await reached(store, [character], schema.HAS_DOMAIN.forward)
    predicates = await reached(store, domains, schema.HAS_PREDICATE.forward)
    citing = await reached(store, memories, schema.EVIDENCED_BY.backward)
    claims = await reached(store, predicates, schema.HAS_CLAIM.forward)
    claims |= await _only_from(store, citing, schema.EVIDENCED_BY.forward, memories)
    about = await store.get_nodes(list(await reached(store, claims, schema.ABOUT.forward)))
    subjects = [node.id for node in about.values() if not set(schema.SUBJECTS).isdisjoint(node.labels)]
    await _delete(
        store, {*await _only_from(store, subjects, schema.ABOUT.backward, claims), *claims, *predicates, *domains}
    )


async def _erase_unused(library: Library, ids: Sequence[str], step: Step) -> None:
    """Conversations or scenes that no memory is in."""
    found = await library.store.read_edges([EdgeRead(ids, step, 1)], NodeFilter((schema.MEMORY,))) if ids else [[]]
    unused = sorted(set(ids) - {edge.dst for edge in found[0]})

    def still_unused(_: object, edges: Sequence[Edge]) -> Batch:
        needed = {edge.dst for edge in edges if edge.src.startswith(schema.node_id(schema.MEMORY, ""))}
        return Batch(delete_nodes=[node_id for node_id in unused if node_id not in needed])

    if unused:
        await library.revise(unused, [], still_unused)


async def erase(library: Library, user: str) -> int:
    store, character = library.store, schema.node_id(schema.CHARACTER, user)
    async with library.shelf(None) as shelf:
        theirs = shelf.meant(Whose(owner=user)) | shelf.meant(Whose(user=user))
        held = [shelf[int(row)] for row in np.flatnonzero(theirs)]
        ids = sorted({each.id for each in held})
        only_theirs = {node_id for node_id in ids if theirs[shelf.rows_of[node_id]].all()}
    await _erase_claims(store, character, only_theirs)
    conversations = await reached(store, [character], schema.CONV_HAS_CHARACTER.backward)
    conversations |= {schema.node_id(schema.CONVERSATION, each.talk.conversation) for each in held}
    scenes = await reached(store, [character], schema.IN_SCENE.forward)
    for start in range(0, len(ids), AT_ONCE):
        for whose in (Whose(owner=user), Whose(user=user)):
            some = ids[start : start + AT_ONCE]
            await library.revise(some, [], partial(removing, some, whose, lambda _: None))
    await _erase_unused(library, sorted(conversations), schema.FROM_CONV.backward)
    await _erase_unused(library, sorted(scenes), schema.IN_SCENE.backward)
    await _delete(store, [character, schema.node_id(schema.USER, user)])
    library.clear()
    return len(ids)
