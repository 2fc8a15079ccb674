"""Stands in for the reader and for the lookup of seeds in a replay, with what the recording says."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from explorer_service.answering.trials import Trials, first_proofs, is_nothing
from explorer_service.walk.graph import Graph, Start
from explorer_service.walk.inquiry import Conclusion, Inquiry, Settled, Standing, Unread
from explorer_service.walk.plan import Plan
from explorer_service.walk.relay import Relay
from explorer_service.walk.walk import Walk
from jev_graph import Doubt, Event, Reading, Result, Seed
from jev_graph._shared.client import read_doubt
from jev_graph.v1.query_pb2 import Query


@dataclass
class RecordedSeeds(Relay):
    """The nodes that matched less well were not recorded, so those are looked up again."""

    seeds: Sequence[Seed]

    async def start(self, question: str | None, limit: int, ahead: int = 0, reading: bool = False) -> Start:
        start = await self.whole.start(question, limit, ahead, reading)
        recorded = {seed.node_id for seed in self.seeds}
        others = [seed for seed in start.seeds if seed.node_id not in recorded and len(recorded) >= ahead]
        return replace(start, seeds=[*self.seeds, *others])


def _readings(event: Event) -> list[Reading]:
    return [Reading(each.text, each.query, each.score, each.trace) for each in event.decision_received.readings]


@dataclass(frozen=True)
class _RecordedRounds(Settled):
    """Has, for each decision, the readings and the doubts that were recorded with it."""

    readings: list[Reading]
    coming: Sequence[Event]

    async def read_again(self, walk: Walk, standing: Standing) -> Sequence[Doubt] | None:
        if not (self.coming and self.coming[0].HasField("decision_received")):
            return None
        self.readings[:] = _readings(self.coming[0])
        return [*map(read_doubt, self.coming[0].decision_received.doubts)]


@dataclass
class RecordedReader:
    """The reading that won is run again, on the graph as it is now. `coming` are the events yet to be replayed."""

    events: Sequence[Event]
    coming: Sequence[Event]

    def may_read(self, question: str) -> bool:
        return False

    async def read(self, plan: Plan, start: Start, graph: Graph) -> Inquiry | Unread:
        result = Result.from_events(self.events)
        readings = next((_readings(event) for event in self.events if event.HasField("decision_received")), [])
        pauses = [event.run_paused.doubts for event in self.coming if event.run_paused.doubts]
        if pauses and any(event.run_resumed.steering.choice for event in self.coming):
            doubts = [*map(read_doubt, pauses[0])]
            return _RecordedRounds(
                readings, Conclusion(Reading("", Query()), withheld=True, doubts=doubts), self.coming
            )
        if result.reading is None:
            if result.seeds and not readings:
                return Unread(doubted=bool(result.outcome) and not result.confidence, search=True)
            return _RecordedRounds(readings, Conclusion(confidence=result.confidence), self.coming)
        query = result.reading.query
        trial = await Trials(graph, plan.settings.max_rows).run(query, first_proofs(query, plan.settings.max_nodes))
        response = trial.response if result.confidence else None
        # Only a name that the graph lacked turns a count or a "no" into none.
        void = result.outcome == "none" and response is not None and is_nothing(response.table)
        remarks = result.outcome == "unsure", result.doubts, result.spans
        conclusion = Conclusion(result.reading, response, result.confidence, (), void, *remarks)
        return _RecordedRounds(readings, conclusion, self.coming)
