"""Removes a memory or a user, and everything that only they account for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import cast

import numpy as np

from graph_service.memory.claims import remove_claims_of, withdraw_evidence
from graph_service.memory.holdings import of_type
from graph_service.memory.library import Library
from graph_service.memory.reading import AT_ONCE, edges_at, ids_of, reached
from graph_service.memory.revisions import removing
from graph_service.stores import EdgeRead, GraphStore, WritableStore
from graph_service.stores.batch import Batch
from graph_service.stores.filtering import NodeFilter
from jev_graph import Edge, Step
from jev_graph._shared.memory import schema
from jev_graph.v1.memory_pb2 import Whose


@dataclass(frozen=True)
class Erased:
    """`unattributed` memories are still there, and do not say whom they were with."""

    memories: int
    unattributed: int


async def _unused(store: GraphStore, ids: Collection[str], step: Step) -> list[str]:
    """Of conversations or scenes, those that no memory is in."""
    found = await store.read_edges([EdgeRead(sorted(ids), step, 1)], NodeFilter((schema.MEMORY,))) if ids else [[]]
    return sorted(set(ids) - {edge.dst for edge in found[0]})


async def _erase_unused(library: Library, ids: Collection[str], step: Step) -> None:
    def still_unused(_: object, edges: Sequence[Edge]) -> Batch:
        needed = {edge.dst for edge in edges if edge.src.startswith(schema.node_id(schema.MEMORY, ""))}
        return Batch(delete_nodes=[node_id for node_id in unused if node_id not in needed])

    if unused := await _unused(library.store, ids, step):
        await library.revise(unused, [], still_unused)


async def forget(library: Library, ids: Sequence[str], whose: Whose) -> bool:
    """Whether there was any such memory. Claims go first, so that a call that is cut short can be made again."""
    store, removed = library.store, list[set[str]]()
    steps = (kind.forward for kind in (schema.HAS_CHARACTER, schema.IN_SCENE, schema.FROM_CONV))
    around = await edges_at(store, ids, schema.OWNS_MEMORY.backward, *steps)
    planned = removing(ids, whose, lambda _: None, await store.get_nodes(ids), around)
    loosened, gone = set(planned.delete_edges), set(planned.delete_nodes)
    leaving = [edge for edge in around if edge.id in loosened or edge.src in gone]
    await withdraw_evidence(store, gone, {(edge.src, edge.dst) for edge in of_type(leaving, schema.OWNS_MEMORY)})
    await library.revise(ids, [whose.owner] if whose.owner else [], partial(removing, ids, whose, removed.append))
    for kind in (schema.FROM_CONV, schema.IN_SCENE):
        await _erase_unused(library, {edge.dst for edge in of_type(leaving, kind)}, kind.backward)
    return bool(removed[-1])


async def _abandoned_conversations(store: GraphStore) -> set[str]:
    """Those with no memory and no user, which an earlier release's `forget` left. They may be anyone's."""
    every = [node_id async for node_id in ids_of(store, schema.CONVERSATION)]
    unused = await _unused(store, every, schema.FROM_CONV.backward)
    taking_part = await edges_at(store, unused, schema.CONV_HAS_CHARACTER.forward)
    actors = await edges_at(store, {edge.dst for edge in taking_part}, schema.ACTOR.backward)
    users = {edge.dst for edge in actors if edge.src.startswith(schema.node_id(schema.USER, ""))}
    return set(unused) - {edge.src for edge in taking_part if edge.dst in users}


async def erase(library: Library, user: str) -> Erased:
    """A user and an agent of one id share a Character. What it holds as the agent stays, and so then does it."""
    store, character = library.store, schema.node_id(schema.CHARACTER, user)
    actors = await reached(store, [character], schema.ACTOR.backward)
    acts_as_agent = any(actor.startswith(schema.node_id(schema.AGENT, "")) for actor in actors)
    async with library.shelf(None) as shelf:
        owned, unknown = shelf.meant(Whose(owner=user)), shelf.meant(Whose(user=""))
        theirs = shelf.meant(Whose(user=user))
        acts_as_agent |= bool((owned & ~theirs & ~unknown).any())
        if not acts_as_agent:
            theirs |= owned
        ids = sorted({shelf[int(row)].id for row in np.flatnonzero(theirs)})
        unattributed = len({shelf[int(row)].id for row in np.flatnonzero(unknown & ~theirs)})
        keeps_character = bool((owned & ~theirs).any())
    conversations = await reached(store, [character], schema.CONV_HAS_CHARACTER.backward)
    scenes = await reached(store, [character], schema.IN_SCENE.forward)
    if not keeps_character:
        await remove_claims_of(store, character)
    for start in range(0, len(ids), AT_ONCE):
        for whose in (Whose(user=user), *([] if acts_as_agent else [Whose(owner=user, user="")])):
            await forget(library, ids[start : start + AT_ONCE], whose)
    await _erase_unused(library, conversations | await _abandoned_conversations(store), schema.FROM_CONV.backward)
    await _erase_unused(library, scenes, schema.IN_SCENE.backward)
    doomed = [schema.node_id(schema.USER, user), *([] if keeps_character else [character])]
    await cast(WritableStore, store).write(Batch(delete_nodes=doomed))
    library.clear()
    return Erased(len(ids), unattributed)
