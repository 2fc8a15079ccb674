"""Turns an example's gold paths into the choices that a profile's models must learn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from explorer_service.deciders.local.features import Wording, untrained_actions
from explorer_service.deciders.local.lexicon import Lexicon
from explorer_service.deciders.local.paths import UntrainedPaths
from explorer_service.deciders.local.profile import Action
from explorer_service.evaluation.gold_paths import GoldPath, PathFinder, Trail
from explorer_service.walk.branch import Branch, Reach
from explorer_service.walk.budget import Budget, Meter
from explorer_service.walk.deciding.decision import Context, Target
from explorer_service.walk.graph import Group, Schema
from explorer_service.walk.result.support import Support
from jev_graph import Node

# Many paths may end on a common answer by chance. Those that read best are kept.
_MOST_PATHS = 8


@dataclass(frozen=True)
class Moment:
    """A branch on some gold path, as the models see it."""

    branch: Branch
    wording: Wording
    offered: Mapping[Action, float]
    untrained_stop: float


@dataclass(frozen=True)
class Route:
    """A gold path: the action taken at each of its moments, by number, and None where it stops. Best read first."""

    choices: Sequence[tuple[int, Action | None]]
    path: GoldPath
    untrained: float


@dataclass
class Lesson:
    context: Context
    untrained: UntrainedPaths
    moments: list[Moment] = field(default_factory=list)
    routes: list[Route] = field(default_factory=list)


def make_lesson(
    question: str, paths: Sequence[GoldPath], finder: PathFinder, support: Support, schema: Schema, lexicon: Lexicon
) -> Lesson:
    branches: dict[Trail, Branch] = {}
    nodes: dict[str, Node] = {}

    def branch_of(trail: Trail) -> Branch:
        if trail not in branches:
            parent = branch_of(trail.parent) if trail.parent else None
            reached = {node_id: Reach(1, 1) for node_id in trail.ends}
            counts = [finder.adjacency.counts.get(node_id, {}) for node_id in trail.ends]
            groups = [Group(s, size, sum(s in c for c in counts)) for s, size in sorted(finder.offered(trail).items())]
            branches[trail] = Branch(len(branches), trail.seed, reached, trail.steps, parent=parent, groups=groups)
            nodes.update({node_id: finder.adjacency.nodes[node_id] for node_id in trail.ends})
        return branches[trail]

    ends = [branch_of(path.trail) for path in paths]
    context = Context(question, 1, False, schema, [*branches.values()], (), nodes, {}, support, Meter(Budget()), {})
    lesson = Lesson(context, UntrainedPaths(context, lexicon))

    def reads(path: GoldPath, end: Branch) -> float:
        if not path.property:
            return lesson.untrained.of_branch(end).answer
        return lesson.untrained.of_property(context, Target(end.id, path.property)) or 0

    numbers: dict[Branch, int] = {}
    for path, end in sorted(zip(paths, ends, strict=True), key=lambda pair: -reads(*pair))[:_MOST_PATHS]:
        for branch in end.lineage():
            if branch not in numbers:
                numbers[branch] = len(numbers)
                score = lesson.untrained.of_branch(branch)
                wording = Wording.of(question, branch.seed, lesson.untrained.names_beside(branch.seed))
                offered = untrained_actions(context, lesson.untrained, branch)
                lesson.moments.append(Moment(branch, wording, offered, score.answer - score.prefix))
        actions: list[Action | None] = [*end.steps, (path.property, "property") if path.property else None]
        lesson.routes.append(
            Route(list(zip(map(numbers.__getitem__, end.lineage()), actions, strict=True)), path, reads(path, end))
        )
    return lesson
