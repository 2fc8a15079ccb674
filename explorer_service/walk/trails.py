"""Tells the queries that are plain paths, which a walk can follow."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from explorer_service.walk.branch import Branch
from explorer_service.walk.deciding.decision import Target
from jev_graph import Step
from jev_graph.v1.query_pb2 import Condition, Query

if TYPE_CHECKING:
    from explorer_service.walk.walk import Walk


class Trail(NamedTuple):
    """Steps from any of some nodes, and perhaps a property of their end or of their last edge."""

    node_ids: frozenset[str]
    steps: tuple[Step, ...]
    property: str = ""
    on_edge: bool = False

    def passes(self, branch: Branch) -> bool:
        return branch.seed.node_id in self.node_ids and self.steps[: len(branch.steps)] == branch.steps

    def targets(self, walk: "Walk") -> Iterator[Target]:
        ends = (branch for branch in walk.branches if len(branch.steps) == len(self.steps) and self.passes(branch))
        return (Target(branch.id, self.property, self.on_edge) for branch in ends)


def _only_forbids_turning_back(condition: Condition) -> bool:
    if condition.HasField("all_of"):
        return all(map(_only_forbids_turning_back, condition.all_of.conditions))
    return not condition.WhichOneof("kind") or bool(condition.not_equal.right.variable)


def trail_of(query: Query, roughly: bool = False) -> Trail | None:
    """With `roughly`, a step that goes either way counts as one that goes forward."""
    named = [node for node in query.match.nodes if node.ids]
    shaped = query.order_by or query.yes_no or query.group_by or query.HasField("having") or query.match.sources
    if shaped or len(named) != 1 or len(query.columns) != 1 or not _only_forbids_turning_back(query.where):
        return None
    here, edge, steps, left = named[0].name, "", [], list(query.match.steps)
    while left:
        ways = [step for step in left if here in (step.start, step.end)]
        if len(ways) != 1 or (ways[0].either_way and not roughly) or ways[0].HasField("repeat"):
            return None
        if len(ways[0].types) != 1 or ways[0].optional:
            return None
        way, forward = ways[0], ways[0].start == here
        steps.append(Step(way.types[0], "out" if forward != way.backward else "in"))
        here, edge = way.end if forward else way.start, way.edge
        left.remove(way)
    value = query.columns[0].value
    holder = value.variable or value.property.of
    if not holder or holder not in (here, edge):
        return None
    return Trail(frozenset(named[0].ids), tuple(steps), value.property.key, holder == edge)
