"""Settles what a run answers, once its walk is over."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from operator import itemgetter

from explorer_service.walk.branch import Branch
from explorer_service.walk.clock import Clock
from explorer_service.walk.deciding.decision import Decision, Target
from explorer_service.walk.graph import Graph
from explorer_service.walk.inquiry import Conclusion, Inquiry, Standing, Unread
from explorer_service.walk.plan import Plan
from explorer_service.walk.result.accounting import accounts_for
from explorer_service.walk.result.ending import (
    Edit,
    Ending,
    Verdicts,
    has_answer,
    of_reading,
    of_steering,
    of_walk,
    walked_answers,
)
from explorer_service.walk.result.proofs import MOST_PROOFS
from explorer_service.walk.result.ranking import Verdict
from explorer_service.walk.trails import trail_of
from explorer_service.walk.walk import Walk
from jev_graph import Doubt, Reading, ResourceExhaustedError

# Under this score nothing counts as believed, however little confidence the caller asks for.
_BELIEVED = 0.5
_STEERED = "the answer comes from the steps that were chosen by hand, and not from a reading of the question"


@dataclass
class Settlement:
    """`judged` holds a decider's own scores for the readings, and `doubts` what it is to be asked next.

    `picked` is a person's choice among the readings, and `edit` their last choice of steps.
    """

    plan: Plan
    inquiry: Inquiry | Unread = field(default_factory=Unread)
    judged: Sequence[float] = ()
    doubts: Sequence[Doubt] = ()
    picked: int | None = None
    edit: Edit | None = None
    fitted: bool = False
    warnings: list[str] = field(default_factory=list)
    conclusion: Conclusion = field(default_factory=Conclusion)

    @property
    def readings(self) -> Sequence[Reading]:
        own = () if isinstance(self.inquiry, Unread) else self.inquiry.readings
        judged = [replace(reading, score=score) for reading, score in zip(own, self.judged, strict=False)]
        return [*judged, *own[len(judged) :]]

    @property
    def asks_decider(self) -> bool:
        by_hand = self.edit is not None or self.picked is not None
        return (
            getattr(self.plan.decider, "settles_doubts", False) and not isinstance(self.inquiry, Unread) and not by_hand
        )

    def _leaders(self, verdicts: Verdicts) -> list[tuple[int | Target, float]]:
        """The decider's best reading and its best answer, with their scores, the better first."""
        readings: list[tuple[int | Target, float]] = list(enumerate(self.judged))
        answers: list[tuple[int | Target, float]] = [(target, each.score) for target, each in verdicts.items()]
        best = (max(each, key=itemgetter(1)) for each in (readings, answers) if each)
        return sorted(best, key=itemgetter(1), reverse=True)

    async def read_again(self, walk: Walk, verdicts: Verdicts, frontier: Sequence[Branch]) -> bool:
        """Whether there are new readings or doubts for the decider, whose next round has this frontier."""
        if isinstance(self.inquiry, Unread) or not self.asks_decider:
            return False
        least = max(self.plan.min_confidence, _BELIEVED)
        believed = next((each for each, score in self._leaders(verdicts) if self.judged and score >= least), None)
        ahead = next((Target(branch.id) for branch in frontier if branch.steps), None)
        doubts = await self.inquiry.read_again(walk, Standing(len(self.judged), believed, ahead))
        self.doubts = doubts or ()
        return doubts is not None

    def take(self, decision: Decision) -> None:
        scores = decision.scores
        self.judged = list(scores.reading) or self.judged
        self.fitted = scores.fitted if scores.answer else self.fitted
        if not isinstance(self.inquiry, Unread):
            self.inquiry.pick(scores.picks(self.doubts))
        self.doubts = ()

    def _steered(self, edit: Edit, walk: Walk, verdicts: Verdicts) -> Ending:
        """A likely reading whose path the person kept to says where on their steps the answer is."""
        self.warnings.append(_STEERED)
        read = {
            target: Verdict(reading.score, True)
            for reading in self.readings
            if reading.score >= _BELIEVED and (trail := trail_of(reading.query))
            for target in trail.targets(walk)
            if target.branch >= edit.first_branch
        }
        return of_steering(walk, read or verdicts, edit, self.plan.settings.max_nodes)

    async def settle(self, walk: Walk, verdicts: Verdicts, graph: Graph, clock: Clock) -> Ending:
        plan, inquiry = self.plan, self.inquiry
        max_nodes, least = plan.settings.max_nodes, plan.min_confidence
        if self.edit and self.picked is None:
            return self._steered(self.edit, walk, verdicts)
        if isinstance(inquiry, Unread):
            return self._unread(inquiry, walk, verdicts)
        try:
            async with clock.running():
                conclusion = await self._conclude(inquiry, walk, verdicts)
        except TimeoutError:
            # That is the first reading, which the decider may have turned down.
            conclusion = inquiry.so_far()
            conclusion = replace(conclusion, confidence=min([conclusion.confidence, *self.judged[:1]]))
        self.conclusion = conclusion
        self.warnings += [*conclusion.warnings, *(conclusion.response.warnings if conclusion.response else ())]
        if conclusion.reading is None:
            return of_walk(walk, verdicts, max_nodes, plan.least_walked, doubted=not conclusion.confidence)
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
        least = plan.least_searched if unread.search else plan.least_walked
        return of_walk(walk, verdicts, plan.settings.max_nodes, least, doubted)

    async def _conclude(self, inquiry: Inquiry, walk: Walk, verdicts: Verdicts) -> Conclusion:
        if self.picked is not None:
            return await inquiry.chosen(self.picked, 1.0, by_person=True)
        if not self.judged:
            return await inquiry.conclude(walk, verdicts, self.fitted)
        least, conclusions = self.plan.min_confidence, list[Conclusion]()
        for leader, score in self._leaders(verdicts):
            if conclusions and score < least:
                break
            concluding = (
                inquiry.walked(walk, leader, score) if isinstance(leader, Target) else inquiry.chosen(leader, score)
            )
            conclusions.append(await concluding)
            if conclusions[-1].passes(least):
                return conclusions[-1]
        return conclusions[0]
