"""Settles what a run answers, once its walk is over."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from explorer_service.walk.clock import Clock
from explorer_service.walk.ending import Ending, Verdicts, has_answer, of_reading, of_walk, walked_answers
from explorer_service.walk.graph import Graph
from explorer_service.walk.inquiry import Conclusion, Inquiry, Unread
from explorer_service.walk.plan import Plan
from explorer_service.walk.proofs import MOST_PROOFS
from explorer_service.walk.walk import Walk
from jev_graph import Reading, ResourceExhaustedError


@dataclass
class Settlement:
    """`judged` holds a decider's own scores for the readings. `picked` is a person's choice among them."""

    plan: Plan
    inquiry: Inquiry | Unread = field(default_factory=Unread)
    judged: Sequence[float] = ()
    picked: int | None = None
    warnings: list[str] = field(default_factory=list)
    conclusion: Conclusion = field(default_factory=Conclusion)

    @property
    def readings(self) -> Sequence[Reading]:
        own = () if isinstance(self.inquiry, Unread) else self.inquiry.readings
        return [replace(r, score=score) for r, score in zip(own, self.judged, strict=True)] if self.judged else own

    async def settle(self, walk: Walk, verdicts: Verdicts, familiar: bool, graph: Graph, clock: Clock) -> Ending:
        plan, inquiry = self.plan, self.inquiry
        max_nodes, least = plan.settings.max_nodes, plan.min_confidence
        if isinstance(inquiry, Unread):
            self.warnings += filter(None, [inquiry.warning])
            return of_walk(walk, verdicts, max_nodes, least if inquiry.doubted else plan.least_unread, inquiry.doubted)
        try:
            async with clock.running():
                conclusion = await self._conclude(inquiry, walk, verdicts, familiar)
        except TimeoutError:
            conclusion = inquiry.so_far()
        self.conclusion = conclusion
        self.warnings += [*conclusion.warnings, *(conclusion.response.warnings if conclusion.response else ())]
        if conclusion.reading is None:
            return of_walk(walk, verdicts, max_nodes, least, doubted=not conclusion.confidence)
        walked = None
        if has_answer(conclusion, least):
            assert conclusion.reading and conclusion.response
            walked = walked_answers(walk, verdicts, conclusion, max_nodes)
            if not (walked or conclusion.response.table.rows[0].HasField("proof")):
                with suppress(TimeoutError, ResourceExhaustedError):
                    async with clock.running():
                        query, proofs = conclusion.reading.query, min(max_nodes, MOST_PROOFS)
                        conclusion = replace(
                            conclusion, response=await graph.table(query, plan.settings.max_rows, proofs)
                        )
        return of_reading(walk, verdicts, conclusion, walked, max_nodes, least)

    async def _conclude(self, inquiry: Inquiry, walk: Walk, verdicts: Verdicts, familiar: bool) -> Conclusion:
        if self.picked is not None:
            return await inquiry.chosen(self.picked, 1.0)
        if not self.judged:
            return await inquiry.conclude(walk, verdicts, familiar)
        best = max(verdicts, key=lambda target: verdicts[target].score, default=None)
        if best is None or max(self.judged) > verdicts[best].score:
            return await inquiry.chosen(self.judged.index(max(self.judged)), max(self.judged))
        return await inquiry.walked(walk, best, verdicts[best].score)
