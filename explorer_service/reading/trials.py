"""Runs readings on the graph, each once, and none for much longer than the likeliest took."""

import asyncio
import time
from dataclasses import dataclass

from explorer_service.walk.graph import Graph
from explorer_service.walk.proofs import MOST_PROOFS
from explorer_service.walk.trails import trail_of
from jev_graph import FailedPreconditionError, InvalidArgumentError, ResourceExhaustedError
from jev_graph._shared.wire import AGGREGATES
from jev_graph.v1.graph_pb2 import EvaluateResponse
from jev_graph.v1.query_pb2 import Expression, Query

# A later reading may take this many times as long as the first, or these seconds if that is more.
_SLOWER, _SECONDS = 3, 0.5
# Sorting all of a hub's neighbours takes long, so a list stops at this many times the rows that it may return.
_LISTED = 5


@dataclass
class Trial:
    """`query` gives `response`. Without one, `refusal` says why not."""

    query: Query
    response: EvaluateResponse | None = None
    refusal: str = "it took too long to run"


def is_aggregate(expression: Expression) -> bool:
    return expression.WhichOneof("kind") in AGGREGATES


def _is_list(query: Query) -> bool:
    shaped = query.order_by or query.yes_no or query.HasField("having") or query.HasField("limit") or query.group_by
    return bool(query.columns) and not (shaped or any(is_aggregate(c.value) for c in query.columns))


def first_proofs(query: Query, max_nodes: int) -> int:
    """The first reading is the likeliest to win, and then needs its proofs unless the walk has them."""
    return 0 if trail_of(query) else min(max_nodes, MOST_PROOFS)


class Trials:
    def __init__(self, graph: Graph, max_rows: int) -> None:
        self._graph, self._max_rows = graph, max_rows
        self._seconds: float | None = None

    async def run(self, query: Query, proofs: int = 0, patient: bool = False) -> Trial:
        trial, began = Trial(query), time.monotonic()
        asked = Query()
        asked.CopyFrom(query)
        if _is_list(query):
            asked.limit = _LISTED * self._max_rows
        limit = asyncio.timeout(None if patient else self._seconds)
        try:
            async with limit:
                trial.response = await self._graph.table(asked, self._max_rows, proofs)
        except (InvalidArgumentError, ResourceExhaustedError, FailedPreconditionError) as error:
            trial.refusal = error.message
        except TimeoutError:
            if not limit.expired():
                raise
        self._seconds = self._seconds or max(_SLOWER * (time.monotonic() - began), _SECONDS)
        if trial.response and not trial.response.table.complete:
            trial.query = asked
        return trial
