"""What a run has visited, and how one round adds to it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from explorer_service.walk.branch import Branch
from explorer_service.walk.deciding.decision import Expansion
from explorer_service.walk.graph import Fetch, Fetched, Graph
from explorer_service.walk.result.support import Support
from jev_graph import Cut, Edge, Node, Seed

# However weak a branch is, it may take this share of the cap.
_LEAST_SHARE_OF_CAP = 0.1
_MOST_PREFERRED = 1_000


@dataclass
class Growth:
    """What one round added."""

    branches: list[Branch] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)


class Walk:
    def __init__(
        self, roots: Sequence[tuple[Seed, Node]], matches: Sequence[Seed], answer_labels: frozenset[str]
    ) -> None:
        """`matches` are all the nodes that the question may name, of which `roots` are the best."""
        self.branches = [Branch.root(number, seed) for number, (seed, _) in enumerate(roots)]
        self.frontier = list(self.branches)
        self.nodes = {node.id: node for _, node in roots}
        self.edges: dict[str, Edge] = {}
        self.depths = dict.fromkeys(self.nodes, 0)
        self.support = Support(matches)
        self.cuts: list[Cut] = []
        self.answer_labels = answer_labels
        self._matches = matches

    async def survey(self, graph: Graph, samples: int) -> None:
        surveyed = await graph.survey([list(branch.reached) for branch in self.frontier], samples)
        for branch, groups in zip(self.frontier, surveyed, strict=True):
            branch.groups = groups

    def possible(self, expansions: Sequence[Expansion]) -> list[Expansion]:
        """Those that the survey offered, which is how a caller's filter wins over any decider."""
        offered = {(branch.id, group.step): branch for branch in self.frontier for group in branch.groups}
        kept = []
        for expansion in expansions:
            branch = offered.pop((expansion.branch, expansion.step), None)
            if branch and (node_ids := [node_id for node_id in expansion.node_ids if node_id in branch.reached]):
                kept.append(replace(expansion, node_ids=node_ids))
        return kept

    async def expand(
        self, graph: Graph, expansions: Sequence[Expansion], cap: int, max_visited: int, ahead: bool
    ) -> Growth:
        sizes = [next(g.edge_count for g in self.branches[e.branch].groups if g.step == e.step) for e in expansions]
        best = max(expansion.score for expansion in expansions) or 1
        capped = [
            min(size, max(round(cap * max(expansion.score / best, _LEAST_SHARE_OF_CAP)), 1))
            for expansion, size in zip(expansions, sizes, strict=True)
        ]
        limits = _share_room(capped, max_visited - len(self.nodes))
        fetches = [Fetch(e.node_ids, e.step, limit) for e, limit in zip(expansions, limits, strict=True)]
        found, nodes = await graph.neighbors(fetches, ahead)
        nodes = {**nodes, **await self._prefer(graph, expansions, fetches, found)}

        growth = Growth()
        for expansion, fetched, limit, most in zip(expansions, found, limits, capped, strict=True):
            parent = self.branches[expansion.branch]
            steps = (*parent.steps, expansion.step)
            if fetched.truncated:
                route = " ".join((parent.seed.name[:80], *(str(step)[:80] for step in steps)))
                self.cuts.append(Cut("max_visited" if limit < most else "group_cap", f"{route}: kept {limit} edges"))
            if not fetched.edges:
                continue
            reached = parent.follow(expansion.step, fetched.edges)
            scores = (*parent.step_scores, expansion.step_score)
            branch = Branch(len(self.branches), parent.seed, reached, steps, scores, expansion.score, parent)
            branch.truncated = fetched.truncated
            self.branches.append(branch)
            self.support.add(branch)
            growth.branches.append(branch)
            for node_id in reached:
                if node_id not in self.nodes:
                    self.nodes[node_id], self.depths[node_id] = nodes[node_id], len(steps)
                    growth.nodes.append(nodes[node_id])
            for edge in fetched.edges:
                if edge.id not in self.edges:
                    self.edges[edge.id] = edge
                    growth.edges.append(edge)
        self.frontier = growth.branches
        return growth

    async def _prefer(
        self, graph: Graph, expansions: Sequence[Expansion], fetches: Sequence[Fetch], found: Sequence[Fetched]
    ) -> dict[str, Node]:
        """In a group over its limit, puts first the neighbours that match the question or another seed reached."""
        again: dict[int, Fetch] = {}
        for number, (expansion, fetch) in enumerate(zip(expansions, fetches, strict=True)):
            if not (found[number].truncated and fetch.limit):
                continue
            seed = self.branches[expansion.branch].seed
            others = self.support.others(seed)
            preferred = [
                m.node_id for m in self._matches if m is not seed and (m.end <= seed.start or seed.end <= m.start)
            ]
            for other, fetched in zip(expansions, found, strict=True):
                if self.support.mention_of(self.branches[other.branch].seed) in others:
                    preferred += [edge.ends(other.step.direction)[1] for edge in fetched.edges]
            preferred += [node_id for mention in others for node_id in mention.hops]
            if preferred:
                again[number] = replace(fetch, among=list(dict.fromkeys(preferred))[:_MOST_PREFERRED])
        if not again:
            return {}
        firsts, nodes = await graph.neighbors(list(again.values()))
        for (number, fetch), first in zip(again.items(), firsts, strict=True):
            edges = {edge.id: edge for edge in (*first.edges, *found[number].edges)}
            found[number].edges = list(edges.values())[: fetch.limit]
        return dict(nodes)


def _share_room(wanted: Sequence[int], room: int) -> list[int]:
    """Edges for each expansion, best first. Each may find a new node, so in all they stay within `room`."""
    if sum(wanted) <= room // 2:
        return list(wanted)
    limits = [min(wanted[0], room)] + [0] * (len(wanted) - 1)
    # The others share half of the rest, which leaves room for the best branch's next hop.
    left = (room - limits[0] + 1) // 2
    waiting = sorted(range(1, len(wanted)), key=lambda number: (wanted[number], -number))
    for done, number in enumerate(waiting):
        limits[number] = min(wanted[number], left // (len(waiting) - done))
        left -= limits[number]
    return limits
