"""Makes a decider of a scorer, and of a decider and its fallback."""

from dataclasses import dataclass, replace
from typing import Protocol

from explorer_service.walk.deciding.assembly import assemble
from explorer_service.walk.deciding.decision import Context, Decision, Scores, Thresholds
from jev_graph import UnavailableError
from service_runtime.logs import log


class Scorer(Protocol):
    async def score(self, context: Context) -> Scores:
        """Raises UnavailableError if its model cannot be had for now."""


@dataclass(frozen=True)
class ScoredDecider:
    """`fallback` decides a round that the scorer cannot, and the decision then says so."""

    scorer: Scorer
    thresholds: Thresholds
    fallback: "ScoredDecider | None" = None
    settles_doubts: bool = False

    async def decide(self, context: Context) -> Decision:
        try:
            return assemble(context.frontier, await self.scorer.score(context), self.thresholds)
        except UnavailableError as error:
            if self.fallback is None:
                raise
            log.warning("decision degraded", reason=error.reason, detail=error.message)
            decision = await self.fallback.decide(context)
            return replace(decision, degraded_reason="; ".join(filter(None, (error.message, decision.degraded_reason))))
