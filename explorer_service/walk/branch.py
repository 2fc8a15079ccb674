"""A branch: a seed, a sequence of steps, and the nodes so reached."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from explorer_service.walk.graph import Group
from jev_graph import Edge, Seed, Step

# What is left of a walk that turns straight back along the edge that it came by. That says nothing
# new ("my colleagues" leaves me out), but it is scored, not forbidden.
TURNING_BACK = 0.05


class Arrival(NamedTuple):
    """One edge by which a branch reached a node."""

    source: str
    edge_id: str
    weight: float
    mass: float


@dataclass(slots=True)
class Reach:
    """How a branch reached a node.

    `mass` is the probability that a random walk along the branch's steps ends here. `weight` is 1
    unless every such walk turns back somewhere.
    """

    weight: float = 0.0
    mass: float = 0.0
    arrivals: list[Arrival] = field(default_factory=list)


@dataclass(eq=False)
class Branch:
    """`reached` holds its nodes, likeliest first. `groups` are the steps that lead on, once surveyed."""

    id: int
    seed: Seed
    reached: dict[str, Reach]
    steps: tuple[Step, ...] = ()
    step_scores: tuple[float, ...] = ()
    score: float = 1.0
    parent: "Branch | None" = None
    groups: Sequence[Group] = ()
    truncated: bool = False
    _indexed: tuple[Sequence[Group], dict[Step, Group]] = field(default=((), {}), init=False, repr=False)

    @classmethod
    def root(cls, number: int, seed: Seed) -> "Branch":
        return cls(number, seed, {seed.node_id: Reach(1.0, 1.0)}, score=seed.score)

    @property
    def weight(self) -> float:
        return next(iter(self.reached.values())).weight

    @property
    def last_group(self) -> Group:
        """The parent's group that led here. A root has none."""
        group = self.parent and self.parent.offered(self.steps[-1])
        assert group
        return group

    def offered(self, step: Step) -> Group | None:
        if self._indexed[0] is not self.groups:
            self._indexed = self.groups, {group.step: group for group in self.groups}
        return self._indexed[1].get(step)

    def lineage(self) -> Iterator["Branch"]:
        """The root, and each branch from there to this one."""
        if self.parent:
            yield from self.parent.lineage()
        yield self

    def edge_ids(self) -> Iterator[str]:
        """The edges of the last step."""
        return (arrival.edge_id for reach in self.reached.values() for arrival in reach.arrivals)

    def only_turns_back(self, group: Group) -> bool:
        """Whether the group holds nothing but the one edge that led to each node."""
        return bool(self.steps) and group.step == self.steps[-1].reverse() and group.edge_count <= len(self.reached)

    def follow(self, step: Step, edges: Sequence[Edge]) -> dict[str, Reach]:
        """Where `edges`, which all start at this branch's nodes, lead."""
        ends = [edge.ends(step.direction) for edge in edges]
        degrees = Counter(near for near, _ in ends)
        back = bool(self.steps) and step == self.steps[-1].reverse()
        came_by = set(self.edge_ids()) if back else set()
        reached: dict[str, Reach] = {}
        for edge, (near, far) in zip(edges, ends, strict=True):
            here = self.reached[near]
            weight, mass = here.weight, here.mass
            if edge.id in came_by:
                factors = [TURNING_BACK if arrival.edge_id == edge.id else 1 for arrival in here.arrivals]
                weight = max(a.weight * factor for a, factor in zip(here.arrivals, factors, strict=True))
                mass = sum(a.mass * factor for a, factor in zip(here.arrivals, factors, strict=True))
            mass /= degrees[near]
            there = reached.get(far) or reached.setdefault(far, Reach())
            there.weight, there.mass = max(there.weight, weight), there.mass + mass
            there.arrivals.append(Arrival(near, edge.id, weight, mass))
        return dict(sorted(reached.items(), key=lambda item: (-item[1].weight, -item[1].mass, item[0])))
