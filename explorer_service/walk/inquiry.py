"""What the loop needs from a reader of questions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from explorer_service.walk.decision import Target
from explorer_service.walk.graph import Graph, Start
from explorer_service.walk.ranking import Verdict
from explorer_service.walk.walk import Walk
from jev_graph import Reading
from jev_graph.v1.graph_pb2 import EvaluateResponse

if TYPE_CHECKING:
    from explorer_service.walk.plan import Plan

# A decider puts this in its memo while a profile knows the question's wording.
FAMILIAR = object()


@dataclass(frozen=True)
class Conclusion:
    """The reading that won, with its table. A `void` one is about a node that the graph does not have.

    With no reading, the walk's own answers stand, and are doubted if the confidence is 0.
    """

    reading: Reading | None = None
    response: EvaluateResponse | None = None
    confidence: float = 0.0
    warnings: Sequence[str] = ()
    void: bool = False


@dataclass(frozen=True)
class Unread:
    """The question is left to the walk. If it is `doubted`, so is whatever that finds."""

    warning: str = ""
    doubted: bool = False


class Inquiry(Protocol):
    """One question's readings, best first, and the ways to settle on one."""

    @property
    def readings(self) -> Sequence[Reading]: ...

    def so_far(self) -> Conclusion:
        """With no further work."""

    async def chosen(self, number: int, confidence: float) -> Conclusion:
        """A decider or a person took this one of the readings."""

    async def walked(self, walk: Walk, target: Target, confidence: float) -> Conclusion:
        """A decider took this answer of the walk."""

    async def conclude(self, walk: Walk, verdicts: Mapping[Target, Verdict], familiar: bool) -> Conclusion:
        """The reader's own choice, among its readings and the walk's answers."""


@dataclass(frozen=True)
class Settled:
    """An inquiry whose end no walk changes."""

    readings: Sequence[Reading]
    conclusion: Conclusion

    def so_far(self) -> Conclusion:
        return self.conclusion

    async def chosen(self, number: int, confidence: float) -> Conclusion:
        return self.conclusion

    async def walked(self, walk: Walk, target: Target, confidence: float) -> Conclusion:
        return self.conclusion

    async def conclude(self, walk: Walk, verdicts: Mapping[Target, Verdict], familiar: bool) -> Conclusion:
        return self.conclusion


class Turn(NamedTuple):
    """How a run begins."""

    plan: "Plan"
    walk: Walk
    start: Start
    inquiry: Inquiry | Unread


class Reader(Protocol):
    def may_read(self, question: str) -> bool:
        """If not, `read` needs no mentions."""

    async def prepare(self, question: str) -> None:
        """Does what `read` can do without the graph."""

    async def read(self, plan: "Plan", start: Start, graph: Graph) -> Inquiry | Unread: ...

    async def follow(self, asked: Turn, graph: Graph) -> Turn | None:
        """The question, completed from the plan's previous reading. None if it is complete by itself."""
