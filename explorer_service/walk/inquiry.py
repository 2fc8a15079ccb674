"""What the loop needs from a reader of questions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from explorer_service.walk.deciding.decision import Target
from explorer_service.walk.graph import Graph, Start
from explorer_service.walk.result.ranking import Verdict
from explorer_service.walk.walk import Walk
from jev_graph import Doubt, Reading, Span
from jev_graph.v1.graph_pb2 import EvaluateResponse

if TYPE_CHECKING:
    from explorer_service.walk.plan import Plan


@dataclass(frozen=True)
class Conclusion:
    """The reading that won, with its table. A `void` one is about a node that the graph does not have.

    With no reading, the walk's own answers stand, and are doubted if the confidence is 0. One that is `withheld`
    has no place for some of the question, or needs a choice, so it is given only as a best guess.
    """

    reading: Reading | None = None
    response: EvaluateResponse | None = None
    confidence: float = 0.0
    warnings: Sequence[str] = ()
    void: bool = False
    withheld: bool = False
    doubts: Sequence[Doubt] = ()
    spans: Sequence[Span] = ()

    def passes(self, least: float) -> bool:
        return self.confidence >= least and not (self.withheld and least)


@dataclass(frozen=True)
class Unread:
    """The question is left to the walk. If it is `doubted`, so is whatever that finds.

    With `unexplained`, an answer stands only if its path accounts for all of those words. A `search` of
    passages has no right answer to be sure of, so the default threshold does not apply to it.
    """

    warning: str = ""
    doubted: bool = False
    unexplained: Sequence[str] | None = None
    search: bool = False


class Standing(NamedTuple):
    """How many readings a decider has `judged`, and the reading's number or the walk's answer that is `believed`.

    `ahead` is the likeliest answer that the walk has yet to put to it.
    """

    judged: int
    believed: int | Target | None
    ahead: Target | None


class Inquiry(Protocol):
    """One question's readings, best first, and the ways to settle on one."""

    @property
    def readings(self) -> Sequence[Reading]: ...

    async def read_again(self, walk: Walk, standing: Standing) -> Sequence[Doubt] | None:
        """The doubts for a decider's next round. It may add to `readings`. None if it has nothing new to ask."""

    def pick(self, option_ids: Sequence[str]) -> None:
        """The decider took these options of those doubts."""

    def so_far(self) -> Conclusion:
        """With no further work."""

    async def chosen(self, number: int, confidence: float, by_person: bool = False) -> Conclusion:
        """A decider or a person took this one of the readings."""

    async def walked(self, walk: Walk, target: Target, confidence: float) -> Conclusion:
        """A decider took this answer of the walk."""

    async def conclude(self, walk: Walk, verdicts: Mapping[Target, Verdict], fitted: bool) -> Conclusion:
        """The reader's own choice, among its readings and the walk's answers."""


@dataclass(frozen=True)
class Settled:
    """An inquiry whose end no walk changes."""

    readings: Sequence[Reading]
    conclusion: Conclusion

    async def read_again(self, walk: Walk, standing: Standing) -> Sequence[Doubt] | None:
        return None

    def pick(self, option_ids: Sequence[str]) -> None:
        """It has no doubts for a decider."""

    def so_far(self) -> Conclusion:
        return self.conclusion

    async def chosen(self, number: int, confidence: float, by_person: bool = False) -> Conclusion:
        return self.conclusion

    async def walked(self, walk: Walk, target: Target, confidence: float) -> Conclusion:
        return self.conclusion

    async def conclude(self, walk: Walk, verdicts: Mapping[Target, Verdict], fitted: bool) -> Conclusion:
        return self.conclusion


class Reader(Protocol):
    def may_read(self, question: str) -> bool:
        """If not, `read` needs no mentions."""

    async def read(self, plan: "Plan", start: Start, graph: Graph) -> Inquiry | Unread: ...
