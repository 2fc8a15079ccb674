"""Fills one page of a batch of neighbour queries."""

from collections import Counter, defaultdict
from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from itertools import chain, groupby, islice
from typing import TypeAlias

from graph_service.stores import EdgeRead, GraphStore
from graph_service.stores.filtering import Filter
from jev_graph import Edge, Step
from jev_graph._shared.wire import edge_message, node_message, read_step
from jev_graph.v1 import graph_pb2 as pb
from service_runtime.serving.limits import PART_BYTES
from service_runtime.serving.pacing import paced

_UNLIMITED = 2**52
_IDS_AT_ONCE = 2_000

# Query, node, edges that the query and the node have given, and the last (neighbour id, edge id).
Position: TypeAlias = tuple[int, int, int, int, str, str]
START: Position = (0, 0, 0, 0, "", "")


@dataclass(slots=True)
class _Visit:
    """One node of one query: it may give `share` edges in all, and has given `given`, up to `after`."""

    query: int
    position: int
    node_id: str
    share: int
    given: int = 0
    after: tuple[str, str] | None = None
    expected: int = 0


def fair_shares(counts: Sequence[int], limit: int) -> list[int]:
    """The most edges that each node may give: equal shares, and one more for the first nodes while any are left."""
    left, waiting = limit, len(counts)
    for count in sorted(counts):
        if count * waiting > left:
            break
        left, waiting = left - count, waiting - 1
    if not waiting:
        return [limit] * len(counts)
    level, extra = divmod(left, waiting)
    shares = []
    for count in counts:
        shares.append(level + (extra > 0))
        extra -= count > level
    return shares


def _result_of(query: int, response: pb.GetNeighborsResponse) -> pb.NeighborResult:
    """Queries come in order."""
    if response.results and (last := response.results[-1]).query_index == query:
        return last
    return response.results.add(query_index=query)


class NeighborPage:
    def __init__(
        self, store: GraphStore, request: pb.GetNeighborsRequest, wanted: Filter, position: Position, page_size: int
    ) -> None:
        self._store = store
        self._request = request
        self._size = page_size
        self._filter, self._follows = wanted.nodes, wanted.follows
        self._steps: dict[int, Step] = {}
        self._limits: dict[int, int] = {}
        self._counts: dict[str, Mapping[Step, int]] = {}
        self._position = position
        self.next_position: Position | None = None
        self._given: Counter[int] = Counter()
        # For each query, the far ends of the edges in this page.
        self.reached: defaultdict[int, list[str]] = defaultdict(list)

    async def fetch(self) -> pb.GetNeighborsResponse:
        store = self._store
        planned, room, following = [], self._size, None
        async with aclosing(self._visits()) as visits:
            async for visit in visits:
                if room <= 0:
                    following = visit
                    break
                planned.append(visit)
                room -= visit.expected
        runs = [list(run) async for _, run in paced(groupby(planned, lambda v: (v.query, v.share - v.given, v.after)))]
        found = await store.read_edges([self._read(run) async for run in paced(runs)], self._filter)
        rows = [row async for run, edges in paced(zip(runs, found, strict=True)) for row in self._rows(run, edges)]
        nodes = await store.get_nodes(list({far: None for _, _, far in rows[: self._size]}))

        response = pb.GetNeighborsResponse()
        sent: set[str] = set()
        size = edge_count = 0
        resume = None
        async for visit, edge, far in paced(rows):
            if visit.given >= visit.share or self._given[visit.query] >= self._limits[visit.query]:
                _result_of(visit.query, response).truncated = True
                continue
            if edge_count >= self._size:
                resume = visit
                break
            if far not in nodes:
                nodes = {**nodes, **await store.get_nodes([far for _, _, far in rows if far not in nodes])}
                if far not in nodes:
                    continue  # deleted since its edge was read
            message, node = edge_message(edge), None if far in sent else node_message(nodes[far])
            size += message.ByteSize() + (node.ByteSize() if node else 0) + 24
            if edge_count and size > PART_BYTES:
                resume = visit
                break
            _result_of(visit.query, response).edges.append(message)
            if node:
                response.nodes.append(node)
                sent.add(far)
            edge_count += 1
            self.reached[visit.query].append(far)
            visit.given, visit.after = visit.given + 1, (far, edge.id)
            self._given[visit.query] += 1
        if resume := resume or following:
            position = resume.query, resume.position, self._given[resume.query], resume.given
            self.next_position = (*position, *(resume.after or ("", "")))
        return response

    async def _degrees(self, ids: Sequence[str], step: Step, index: int) -> list[int]:
        """The next queries' nodes are counted along, so that small queries share a call."""
        queries, degrees = self._request.queries, []
        async for place, node_id in paced(enumerate(ids)):
            if node_id not in self._counts:
                later = (i for n in range(index + 1, len(queries)) for i in islice(queries[n].node_ids, _IDS_AT_ONCE))
                asked = list(dict.fromkeys(islice(chain(ids[place : place + _IDS_AT_ONCE], later), _IDS_AT_ONCE)))
                self._counts = {each: {} for each in asked} | dict(await self._store.count_relations(asked))
            degrees.append(self._counts[node_id].get(step, 0))
        return degrees

    async def _visits(self) -> AsyncGenerator[_Visit, None]:
        first_query, first_node, query_given, node_given, after_node, after_edge = self._position
        async for index in paced(range(first_query, len(self._request.queries))):
            query = self._request.queries[index]
            step = self._steps[index] = read_step(query.step)
            limit = self._limits[index] = query.limit if query.HasField("limit") else _UNLIMITED
            if not self._follows(step.type):
                continue
            ids = list(dict.fromkeys(query.node_ids))
            degrees = await self._degrees(ids, step, index)
            # The counts know nothing of filters, so they cannot say what a fair share of filtered edges is.
            shares = [limit] * len(ids) if self._filter or query.among_ids else fair_shares(degrees, limit)
            if index == first_query:
                self._given[index] = query_given
            async for position in paced(range(first_node if index == first_query else 0, len(ids))):
                visit = _Visit(index, position, ids[position], shares[position])
                if (index, position) == (first_query, first_node) and after_edge:
                    visit.given, visit.after = min(node_given, visit.share), (after_node, after_edge)
                visit.expected = max(min(degrees[position], visit.share, len(query.among_ids) or _UNLIMITED), 1)
                if degrees[position]:
                    yield visit

    def _read(self, run: list[_Visit]) -> EdgeRead:
        first = run[0]
        # One edge more than can be sent shows whether any is left out.
        limit = min(first.share - first.given, self._size) + 1
        among = list(self._request.queries[first.query].among_ids)
        return EdgeRead([visit.node_id for visit in run], self._steps[first.query], limit, first.after, among)

    def _rows(self, run: list[_Visit], edges: Sequence[Edge]) -> Iterator[tuple[_Visit, Edge, str]]:
        visits = {visit.node_id: visit for visit in run}
        direction = self._steps[run[0].query].direction
        for edge in edges:
            near, far = edge.ends(direction)
            yield visits[near], edge, far
