"""A graph that hides what a quiz says it lacks, for a whole run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from explorer_service.reading.catalog import Catalog
from explorer_service.walk.graph import Group, Start
from explorer_service.walk.relay import Relay
from jev_graph import Step
from jev_graph._shared.wire import parts
from jev_graph.v1.graph_pb2 import EvaluateResponse
from jev_graph.v1.query_pb2 import Match, Query


@dataclass
class Poorer(Relay):
    """It has only the relation types of `known`, and the nodes `ids` have no edge of `step`."""

    known: Catalog
    ids: frozenset[str] = frozenset()
    step: Step | None = None

    def _hides(self, ids: Sequence[str], step: Step) -> bool:
        return step == self.step and self.ids.issuperset(ids)

    async def start(self, question: str | None, limit: int, ahead: int = 0, reading: bool = False) -> Start:
        start = await self.whole.start(question, limit, ahead, reading)
        steps = {node: [s for s in steps if not self._hides([node], s)] for node, steps in start.mentions.steps.items()}
        return replace(start, mentions=replace(start.mentions, steps=steps))

    async def catalog(self, start: Start) -> Catalog:
        return self.known

    async def table(self, query: Query, max_rows: int, proofs: int = 0) -> EvaluateResponse:
        asked = Query.FromString(query.SerializeToString())
        for match in (part for part in parts(asked) if isinstance(part, Match)):
            for node in (node for node in match.nodes if node.ids):
                for way in (way for way in match.steps if node.name in (way.start, way.end)):
                    if self._hides(
                        node.ids, Step(way.types[0], "out" if (way.start == node.name) != way.backward else "in")
                    ):
                        node.ids[:] = ["no such node"]
        return await self.whole.table(asked, max_rows)

    async def survey(self, sets: Sequence[Sequence[str]], samples: int) -> Sequence[Sequence[Group]]:
        types = {hop.name for hop in self.known.hops}
        return [
            [group for group in groups if group.step.type in types and not self._hides(ids, group.step)]
            for ids, groups in zip(sets, await self.whole.survey(sets, samples), strict=True)
        ]
