"""Stands in for the reader and for the lookup of seeds in a replay, with what the recording says."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from explorer_service.answering.trials import Trials, first_proofs, is_nothing
from explorer_service.walk.graph import Graph, Start
from explorer_service.walk.inquiry import Conclusion, Inquiry, Settled, Unread
from explorer_service.walk.plan import Plan
from explorer_service.walk.relay import Relay
from jev_graph import Event, Reading, Result, Seed


@dataclass
class RecordedSeeds(Relay):
    """The nodes that matched less well were not recorded, so those are looked up again."""

    seeds: Sequence[Seed]

    async def start(self, question: str | None, limit: int, ahead: int = 0, reading: bool = False) -> Start:
        start = await self.whole.start(question, limit, ahead, reading)
        recorded = {seed.node_id for seed in self.seeds}
        others = [seed for seed in start.seeds if seed.node_id not in recorded and len(recorded) >= ahead]
        return replace(start, seeds=[*self.seeds, *others])


@dataclass
class RecordedReader:
    """The reading that won is run again, on the graph as it is now."""

    events: Sequence[Event]

    def may_read(self, question: str) -> bool:
        return False

    async def read(self, plan: Plan, start: Start, graph: Graph) -> Inquiry | Unread:
        result = Result.from_events(self.events)
        offered = next((e.decision_received.readings for e in self.events if e.HasField("decision_received")), ())
        readings = [Reading(each.text, each.query, each.score, each.trace) for each in offered]
        if result.reading is None:
            if result.seeds and not readings:
                return Unread(doubted=bool(result.outcome) and not result.confidence, search=True)
            return Settled(readings, Conclusion(confidence=result.confidence))
        query = result.reading.query
        trial = await Trials(graph, plan.settings.max_rows).run(query, first_proofs(query, plan.settings.max_nodes))
        response = trial.response if result.confidence else None
        # Only a name that the graph lacked turns a count or a "no" into none.
        void = result.outcome == "none" and response is not None and is_nothing(response.table)
        remarks = result.outcome == "unsure", result.doubts, result.spans
        return Settled(readings, Conclusion(result.reading, response, result.confidence, (), void, *remarks))
