"""Runs readings on the graph, each once, and none for much longer than the likeliest took."""

import asyncio
import time
from collections.abc import Hashable
from dataclasses import dataclass

from explorer_service.walk.graph import Graph
from explorer_service.walk.result.ending import is_empty
from explorer_service.walk.result.proofs import MOST_PROOFS
from explorer_service.walk.trails import trail_of
from jev_graph import FailedPreconditionError, InvalidArgumentError, ResourceExhaustedError, Value
from jev_graph._shared.wire import read_value
from jev_graph.v1.graph_pb2 import EvaluateResponse
from jev_graph.v1.query_pb2 import Column, Query, Table

# A later reading may take this many times as long as the first, or these seconds if that is more.
_SLOWER, _SECONDS = 3, 0.5
# Sorting all of a hub's neighbours takes long, so a list stops at this many times the rows that it may return.
_LISTED = 5


@dataclass
class Trial:
    """`query` gives `response`. Without one, `refusal` says why not, unless time ran out."""

    query: Query
    response: EvaluateResponse | None = None
    refusal: str = ""
    proofs: int = 0

    @property
    def timed_out(self) -> bool:
        return self.response is None and not self.refusal


def is_nothing(table: Table) -> bool:
    """No rows, or one cell that says 0 or no."""
    cells = [cell for row in table.rows for cell in row.cells]
    return is_empty(table) or (len(cells) == 1 and not cells[0].HasField("node") and not read_value(cells[0].value))


def result_of(table: Table) -> Hashable:
    """Equal for tables with the same rows, in any order of rows and columns. A node counts as its name."""
    cells = ((cell.node.name or _rounded(read_value(cell.value)) for cell in row.cells) for row in table.rows)
    return None if is_empty(table) else frozenset(map(frozenset, cells))


def _rounded(value: Value) -> str:
    return f"{value:.9g}" if isinstance(value, float) else str(value)


def _is_computed(column: Column) -> bool:
    return column.value.WhichOneof("kind") not in ("variable", "property")


def _is_list(query: Query) -> bool:
    shaped = query.order_by or query.yes_no or query.HasField("having") or query.HasField("limit") or query.group_by
    return bool(query.columns) and not (shaped or any(_is_computed(each) for each in query.columns))


def uncut(query: Query) -> Query:
    """A reading's query, without the limit that a long list was given."""
    whole = Query()
    whole.CopyFrom(query)
    if not (query.order_by or query.cut_ties):
        whole.ClearField("limit")
    return whole


def first_proofs(query: Query, max_nodes: int) -> int:
    """The first reading is the likeliest to win, and then needs its proofs unless the walk has them."""
    return 0 if trail_of(query) else min(max_nodes, MOST_PROOFS)


class Trials:
    """`known` holds the trials of earlier runs, by their query's bytes, and gains this one's."""

    def __init__(self, graph: Graph, max_rows: int, known: dict[bytes, Trial] | None = None) -> None:
        self._graph, self._max_rows, self._known = graph, max_rows, {} if known is None else known
        self._seconds: float | None = None

    async def run(self, query: Query, proofs: int = 0, patient: bool = False) -> Trial:
        trial = self._known.get(key := query.SerializeToString(deterministic=True))
        if trial is None or trial.proofs < proofs or (patient and trial.timed_out):
            trial = self._known[key] = await self._run(query, proofs, patient)
        # A first reading that was known sets no time for the others.
        self._seconds = self._seconds or _SECONDS
        return trial

    async def _run(self, query: Query, proofs: int, patient: bool) -> Trial:
        trial, began = Trial(query, proofs=proofs), time.monotonic()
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
        if trial.response is not None and not trial.response.table.complete:
            trial.query = asked
        return trial
