"""The shortest paths between two sets of nodes, searched for from both ends a whole level at a time."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

from graph_service.query import tree
from graph_service.query.reference.matching import Hops, Matcher
from graph_service.query.reference.ordering import Table
from graph_service.query.reference.source import Source, batches, check_held
from jev_graph import Edge, Step

# Asking whether two nodes are joined costs about as much as reading this many edges.
_HUB = 8
_MOST_EDGES = 500_000


def shortest_paths(paths: tree.Paths, source: Source, matcher: Matcher) -> Table:
    def passing(ids: Iterable[str], test: tree.Condition) -> list[str]:
        rows = matcher.kept(test)([{paths.via: node} for node in source.nodes(ids).values()])
        return [row[paths.via].id for row in rows]

    crossable = matcher.crossable(paths)
    forward = _Side(passing(paths.starts, paths.ends), paths.steps, source, crossable)
    backward = _Side(passing(paths.goals, paths.ends), [step.reverse() for step in paths.steps], source, crossable)
    while not (met := set(forward.frontier) & set(backward.frontier)):
        if not (forward.frontier and backward.frontier) or forward.depth + backward.depth == paths.most:
            return []
        side, other = sorted((forward, backward), key=_Side.cost)
        # Between two hubs, it is cheaper to ask for the edges that join them than to read all those of one.
        is_hub = side.cost() > _HUB * len(side.frontier) * len(other.frontier)
        reached = (is_hub and side.reach(other.frontier)) or side.reach()
        if meeting := {node_id: edges for node_id, edges in reached.items() if node_id in other.ways}:
            reached = meeting
        elif paths.through != tree.TRUE:
            reached = {node_id: reached[node_id] for ids in batches(reached) for node_id in passing(ids, paths.through)}
        side.advance(reached)
    length = forward.depth + backward.depth
    if paths.length:
        return [[length]]
    edges = [*forward.edges_to(met), *((length - 1 - depth, edge) for depth, edge in backward.edges_to(met))]
    return [[edge.src, edge.type, edge.dst, depth, edge.id] for depth, edge in sorted(edges, key=lambda pair: pair[0])]


class _Side:
    """`ways` has each node reached so far, with the edges that reach it from the level before, and their near ends."""

    def __init__(
        self, ids: Sequence[str], steps: Sequence[Step], source: Source, crossable: Callable[[Hops], Hops]
    ) -> None:
        self._crossable = crossable
        self._steps = steps
        self._source = source
        self._degrees: Mapping[str, Mapping[Step, int]] | None = None
        self._held = 0
        self.ways: dict[str, list[tuple[str, Edge]]] = {node_id: [] for node_id in ids}
        self.frontier = list(ids)
        self.depth = 0

    def cost(self) -> int:
        """How many edges its next level takes."""
        if self._degrees is None:
            self._degrees = self._source.degrees(self.frontier)
        followed = set(self._steps)
        return sum(count for counts in self._degrees.values() for step, count in counts.items() if step in followed)

    def reach(self, among: Sequence[str] = ()) -> dict[str, list[tuple[str, Edge]]]:
        reached: dict[str, list[tuple[str, Edge]]] = {}
        for ids in batches(self.frontier):
            for hops in self._source.edges(ids, self._steps, among=among, counts=self._degrees):
                for near, edge, far in self._crossable(hops):
                    if far not in self.ways:
                        reached.setdefault(far, []).append((near, edge))
                        self._held += 1
                check_held(self._held, _MOST_EDGES)
        return reached

    def advance(self, reached: Mapping[str, list[tuple[str, Edge]]]) -> None:
        self.ways |= reached
        self.frontier, self._degrees, self.depth = list(reached), None, self.depth + 1

    def edges_to(self, ids: Collection[str]) -> Iterator[tuple[int, Edge]]:
        """Those on the way to some of the frontier, each with how many come before it."""
        for depth in reversed(range(self.depth)):
            ways = [way for node_id in ids for way in self.ways[node_id]]
            yield from ((depth, edge) for _, edge in ways)
            ids = {near for near, _ in ways}
