"""Settles what a run answers, once its walk is over."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from explorer_service.walk.accounting import accounts_for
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
    fitted: bool = False
    warnings: list[str] = field(default_factory=list)
    conclusion: Conclusion = field(default_factory=Conclusion)

    @property
    def readings(self) -> Sequence[Reading]:
        own = () if isinstance(self.inquiry, Unread) else self.inquiry.readings
        return [replace(r, score=score) for r, score in zip(own, self.judged, strict=True)] if self.judged else own

    async def settle(self, walk: Walk, verdicts: Verdicts, graph: Graph, clock: Clock) -> Ending:
        plan, inquiry = self.plan, self.inquiry
        max_nodes, least = plan.settings.max_nodes, plan.min_confidence
        if isinstance(inquiry, Unread):
            return self._unread(inquiry, walk, verdicts)
        try:
            async with clock.running():
                conclusion = await self._conclude(inquiry, walk, verdicts)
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

    def _unread(self, unread: Unread, walk: Walk, verdicts: Verdicts) -> Ending:
        plan, doubted = self.plan, unread.doubted
        if unread.unexplained is not None:
            doubted = not accounts_for(unread.unexplained, walk, verdicts)
        self.warnings += [unread.warning] * bool(unread.warning and (doubted or unread.unexplained is None))
        least = plan.least_searched if unread.search else plan.min_confidence
        return of_walk(walk, verdicts, plan.settings.max_nodes, least, doubted)

    async def _conclude(self, inquiry: Inquiry, walk: Walk, verdicts: Verdicts) -> Conclusion:
        if self.picked is not None:
            return await inquiry.chosen(self.picked, 1.0, by_person=True)
        if not self.judged:
            return await inquiry.conclude(walk, verdicts, self.fitted)
        best = max(verdicts, key=lambda target: verdicts[target].score, default=None)
        if best is None or max(self.judged) > verdicts[best].score:
            return await inquiry.chosen(self.judged.index(max(self.judged)), max(self.judged))
        return await inquiry.walked(walk, best, verdicts[best].score)
