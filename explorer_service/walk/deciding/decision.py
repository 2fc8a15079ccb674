"""What a decider is given, and what it returns."""

from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, Self

from pydantic import model_validator

from explorer_service.walk.branch import Branch
from explorer_service.walk.budget import Meter
from explorer_service.walk.graph import Schema
from explorer_service.walk.result.support import Support
from jev_graph import Cut, Doubt, Edge, Node, Reading, Step
from service_runtime.settings import Positive, Score, Settings


class Thresholds(Settings):
    """How scores become a decision. The defaults suit scores that are probabilities."""

    continue_threshold: Score = 0.5
    expand_threshold: Score = 0.5
    allow_threshold: Score = 0.7
    deny_threshold: Score = 0.3
    answer_threshold: Score = 0.5
    ambiguous_band: tuple[Score, Score] = (0.4, 0.6)
    beam: Positive = 8

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.deny_threshold > self.allow_threshold:
            raise ValueError("deny_threshold is above allow_threshold")
        if self.ambiguous_band[0] > self.ambiguous_band[1]:
            raise ValueError("ambiguous_band must give its lower end first")
        return self

    def is_ambiguous(self, score: float) -> bool:
        return self.ambiguous_band[0] < score < self.ambiguous_band[1]


class Target(NamedTuple):
    """A possible answer: a branch's nodes, or a property of them or of the edges of its last step."""

    branch: int
    property: str = ""
    on_edge: bool = False


@dataclass(frozen=True)
class Context:
    """The walk so far, which a decider reads and never changes.

    A branch's id is its place in `branches`. The `frontier` is those that the last round opened. With
    `answer_only` the walk is over, the frontier has no groups, and only answer scores count. `memo` is
    the decider's own, and lasts for the run. If there are `answer_labels`, only nodes with one can be answers.
    `readings` are what the question may mean as a whole, best first. A decider that settles `doubts` finds more
    readings added to the end in later rounds, and may be asked about those after the walk, with no frontier.
    """

    question: str
    round: int
    answer_only: bool
    schema: Schema
    branches: Sequence[Branch]
    frontier: Sequence[Branch]
    nodes: Mapping[str, Node]
    edges: Mapping[str, Edge]
    support: Support
    meter: Meter
    memo: dict[object, Any]
    answer_labels: frozenset[str] = frozenset()
    readings: Sequence[Reading] = ()
    doubts: Sequence[Doubt] = ()

    def properties(self, branch: Branch) -> list[Target]:
        """The properties of a branch's nodes and last edges that could be answers."""
        if self.answer_labels:
            return []
        of_nodes = {key for node_id in branch.reached for key in self.nodes[node_id].properties}
        of_edges = {key for edge_id in branch.edge_ids() for key in self.edges[edge_id].properties}
        return [
            Target(branch.id, key, on_edge)
            for on_edge, keys in ((False, of_nodes), (True, of_edges))
            for key in sorted(keys)
            if key
        ]


@dataclass(frozen=True)
class Scores:
    """Scores from 0 to 1. `allow` and `expand` are keyed by branch id and a step or a node id.

    With `whole_path`, an allow score judges the branch and its step together. With `last_hop`, nothing
    is expected beyond the steps now allowed. `reading` is empty, or has a score for each of the context's
    readings, and then the best reading or answer wins with its score as the confidence. With `fitted`, the answer
    scores were learned from this graph's own questions, and outweigh a reading that is unsure. `option` is keyed
    by the ids of the doubts' options. A doubt's best option is taken if it has over half.
    """

    proceed: float
    allow: Mapping[tuple[int, Step], float] = field(default_factory=dict)
    expand: Mapping[tuple[int, str], float] = field(default_factory=dict)
    answer: Mapping[Target, float] = field(default_factory=dict)
    model: str = ""
    whole_path: bool = False
    last_hop: bool = False
    cuts: Sequence[Cut] = ()
    warnings: Sequence[str] = ()
    reading: Sequence[float] = ()
    fitted: bool = False
    option: Mapping[str, float] = field(default_factory=dict)

    def picks(self, doubts: Sequence[Doubt]) -> list[str]:
        best = (max(doubt.options, key=lambda each: self.option.get(each.id, 0)).id for doubt in doubts)
        return [each for each in best if self.option.get(each, 0) > 0.5]


@dataclass(frozen=True)
class Expansion:
    """Follow `step` from these nodes of a frontier branch. `score` ranks the new branch."""

    branch: int
    step: Step
    node_ids: Sequence[str]
    score: float = 1.0
    step_score: float = 1.0


@dataclass(frozen=True)
class Decision:
    """What to do next, best expansion first. Answer scores replace earlier ones for the same targets."""

    action: Literal["continue", "stop", "last_hop"]
    expansions: Sequence[Expansion] = ()
    scores: Scores = field(default_factory=lambda: Scores(0))
    thresholds: Thresholds = field(default_factory=Thresholds)
    degraded_reason: str = ""


class Decider(Protocol):
    """One that has a true attribute `settles_doubts` is given the question's doubts too."""

    def decide(self, context: Context) -> Decision | Awaitable[Decision]:
        """May be a coroutine function. A plain one runs on the event loop, so it must be quick."""
