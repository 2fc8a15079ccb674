"""A graph's neighbourhoods, fetched in batches and kept, for searches that look everywhere."""

from collections.abc import Iterable, Mapping, Sequence

from explorer_service.walk.graph import Fetch, Graph
from jev_graph import Node, Step

_MOST_KEPT_NODES = 300_000


class Adjacency:
    """For each loaded node: its edge counts by step, and at most `cap` (neighbour, edge id) pairs for each."""

    def __init__(self, cap: int) -> None:
        self.cap = cap
        self.nodes: dict[str, Node] = {}
        self.counts: dict[str, Mapping[Step, int]] = {}
        self._neighbors: dict[tuple[str, Step], list[tuple[str, str]]] = {}

    def trim(self) -> None:
        """Forgets everything if there is too much. Call it between searches."""
        if len(self.nodes) > _MOST_KEPT_NODES:
            self.nodes, self.counts, self._neighbors = {}, {}, {}

    async def survey(self, graph: Graph, node_ids: Iterable[str]) -> None:
        if new := [node_id for node_id in dict.fromkeys(node_ids) if node_id not in self.counts]:
            for node_id, groups in zip(new, await graph.survey([[node_id] for node_id in new], 0), strict=True):
                self.counts[node_id] = {group.step: group.edge_count for group in groups}

    async def fetch(self, graph: Graph, wanted: Iterable[tuple[str, Step]]) -> None:
        """Loads the neighbours of surveyed nodes."""
        by_step: dict[Step, list[str]] = {}
        fetches = []
        for node_id, step in wanted:
            if (node_id, step) not in self._neighbors and (count := self.counts[node_id].get(step)):
                self._neighbors[node_id, step] = []
                if count > self.cap:
                    fetches.append(Fetch([node_id], step, self.cap))
                else:
                    by_step.setdefault(step, []).append(node_id)
        fetches += [Fetch(node_ids, step, len(node_ids) * self.cap) for step, node_ids in by_step.items()]
        found, nodes = await graph.neighbors(fetches)
        self.nodes.update(nodes)
        for fetch, fetched in zip(fetches, found, strict=True):
            for edge in fetched.edges:
                near, far = edge.ends(fetch.step.direction)
                self._neighbors[near, fetch.step].append((far, edge.id))

    def neighbors(self, node_id: str, step: Step) -> Sequence[tuple[str, str]]:
        return self._neighbors.get((node_id, step), ())
