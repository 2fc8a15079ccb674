"""A graph that passes each call to another, to be subclassed by one that changes a few."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from explorer_service.reading.catalog import Catalog
from explorer_service.walk.graph import Fetch, Fetched, Graph, Group, Start
from jev_graph import Node
from jev_graph.v1.graph_pb2 import EvaluateResponse
from jev_graph.v1.query_pb2 import Query


@dataclass
class Relay:
    whole: Graph

    async def start(self, question: str | None, limit: int, ahead: int = 0, reading: bool = False) -> Start:
        return await self.whole.start(question, limit, ahead, reading)

    async def catalog(self, start: Start) -> Catalog:
        return await self.whole.catalog(start)

    async def table(self, query: Query, max_rows: int, proofs: int = 0) -> EvaluateResponse:
        return await self.whole.table(query, max_rows, proofs)

    async def nodes(self, ids: Sequence[str]) -> Mapping[str, Node]:
        return await self.whole.nodes(ids)

    async def survey(self, sets: Sequence[Sequence[str]], samples: int) -> Sequence[Sequence[Group]]:
        return await self.whole.survey(sets, samples)

    async def neighbors(
        self, fetches: Sequence[Fetch], ahead: bool = False
    ) -> tuple[Sequence[Fetched], Mapping[str, Node]]:
        return await self.whole.neighbors(fetches, ahead)
