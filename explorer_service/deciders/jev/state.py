"""The state of a request: the goal, and as many of the collected facts as its mode and room allow."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import Any

from explorer_service.deciders.jev import wording
from explorer_service.endpoint import encode
from explorer_service.settings import JevSettings
from explorer_service.walk.deciding.decision import Context, Target


class State:
    """`full` lists every edge, `byte_budget` those that fit `state_bytes`, and `summary` one line a branch."""

    def __init__(self, context: Context, properties: Sequence[Target], settings: JevSettings) -> None:
        self._context = context
        self._most = settings.state_bytes if settings.state_mode == "byte_budget" else settings.max_request_bytes
        values = [wording.property_facts(context, target) for target in properties]
        if settings.state_mode == "summary":
            self._facts = [*self._summary(), *(fact for facts in values for fact in facts[:3])]
        else:
            turns = chain.from_iterable(zip_longest(self._edges(), chain.from_iterable(zip_longest(*values))))
            self._facts = list(dict.fromkeys(filter(None, turns)))

    def _summary(self) -> Iterator[str]:
        for branch in sorted(self._context.branches, key=lambda branch: (-len(branch.steps), -branch.score)):
            if branch.steps:
                yield f"{wording.route(self._context, branch)} {wording.ends(self._context, branch)}"

    def _edges(self) -> Iterator[str]:
        """Whole paths, a frontier branch at a time in turn, so that any first few facts join up. Then the rest."""
        context = self._context
        ends = ([(branch, node_id) for node_id in branch.reached] for branch in context.frontier)
        edge_ids: dict[str, None] = {}
        for branch, node_id in filter(None, chain.from_iterable(zip_longest(*ends))):
            path = []
            while branch.parent:
                arrival = max(branch.reached[node_id].arrivals, key=lambda arrival: arrival.weight)
                path.append(arrival.edge_id)
                branch, node_id = branch.parent, arrival.source
            edge_ids.update(dict.fromkeys(reversed(path)))
        return (wording.fact(context, context.edges[edge_id]) for edge_id in {**edge_ids, **context.edges})

    def within(self, room: int) -> dict[str, Any]:
        state: dict[str, Any] = {"goal": self._context.question, "facts": []}
        room = min(room - len(encode({**state, "facts_left_out": len(self._facts)})), self._most)
        for fact in self._facts:
            room -= len(encode(fact)) + 1
            if room < 0:
                return {**state, "facts_left_out": len(self._facts) - len(state["facts"])}
            state["facts"].append(fact)
        return state
