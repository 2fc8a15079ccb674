"""Evaluate: runs a query under the service's limits, and cuts its table into pages."""

import asyncio
from bisect import bisect
from collections.abc import Iterator
from hashlib import sha256
from itertools import accumulate
from typing import NamedTuple

from cachetools import TTLCache

from graph_service.api.filters import read_filter
from graph_service.api.paging import Pager
from graph_service.catalog import Graph
from graph_service.query.checking.sizes import check_size
from graph_service.query.dates import Clock
from graph_service.query.engine import QUICK_ROWS, Cell, Evaluation, Table
from graph_service.query.proofs import Proof
from graph_service.query.reference.source import Work, too_much
from graph_service.query.sql import read_sql
from graph_service.settings import GraphServerSettings
from graph_service.stores import OR_A_LOST_WORKER, scans
from graph_service.stores.filtering import Filter
from jev_graph import FailedPreconditionError, InvalidArgumentError, Node
from jev_graph._shared.wire import edge_message, node_message, write_value
from jev_graph.v1 import graph_pb2 as pb
from jev_graph.v1 import query_pb2
from service_runtime.serving.limits import PART_BYTES, check_limit
from service_runtime.serving.pacing import in_thread

_DEFAULT_ROWS, _MOST_PAGE_SIZE, _MOST_PROOFS = 1_000, 10_000, 100
# With its proof and the rest of its page, a row still fits a client's 4 MiB.
_MOST_ROW_BYTES = 2 << 20
_MOST_TABLE_BYTES = 64 << 20
_LONGEST_STATEMENT = 200_000
# A table with pages to come is kept this long, so that they need not each run its query again.
_KEPT_SECONDS = 60


class _Whole(NamedTuple):
    """A reply, and its rows apart, each as the bytes of a table. Any work on one large message holds up other calls."""

    reply: pb.EvaluateResponse
    rows: list[bytes]
    size: int
    digest: str


class Evaluator:
    def __init__(self, settings: GraphServerSettings) -> None:
        self._settings = settings
        self._kept: TTLCache[tuple[Graph, Filter, str], _Whole] = TTLCache(
            2 * _MOST_TABLE_BYTES, _KEPT_SECONDS, getsizeof=lambda whole: whole.size
        )

    async def page(self, graph: Graph, request: pb.EvaluateRequest) -> pb.EvaluateResponse:
        check_limit("max_rows", request.max_rows, self._settings.max_rows)
        check_limit("page_size", request.page_size, _MOST_PAGE_SIZE)
        check_limit("proofs", request.proofs, _MOST_PROOFS)
        check_size(request.query)
        if request.sql and request.HasField("query"):
            raise InvalidArgumentError("INVALID_REQUEST", "give `query` or `sql`, not both")
        pager = Pager(request, (0, "", ""))
        offset, digest, first_asked = pager.position
        # Every page is of the moment at which the first was asked for.
        clock = Clock.read(first_asked or request.now, request.time_zone)
        # It has the token's tenant, which the request need not name.
        wanted = await read_filter(request.filter, graph)
        whole = self._kept.get((graph, wanted, pager.token([0, digest]))) if digest else None
        if whole is None:
            whole = await self._run(graph, request, wanted, clock)
            if digest and digest != whole.digest:
                raise FailedPreconditionError("TABLE_CHANGED", "the table has changed since its first page: ask again")
        rows = whole.rows[offset : offset + (request.page_size or _MOST_PAGE_SIZE)]
        rows = rows[: max(bisect([*accumulate(map(len, rows))], PART_BYTES), 1)]
        response = pb.EvaluateResponse()
        response.CopyFrom(whole.reply)
        response.table.MergeFromString(b"".join(rows))
        if offset:
            response.ClearField("statement")
            response.ClearField("query")
        if offset + len(rows) < len(whole.rows):
            self._kept[graph, wanted, pager.token([0, whole.digest])] = whole
            response.next_page_token = pager.token([offset + len(rows), whole.digest, clock.now])
        return response

    async def _run(self, graph: Graph, request: pb.EvaluateRequest, wanted: Filter, clock: Clock) -> _Whole:
        settings = self._settings
        max_rows = request.max_rows or min(_DEFAULT_ROWS, settings.max_rows)
        try:
            async with asyncio.timeout(settings.max_query_seconds) as limit:
                revision = await graph.store.revision()
                # A query's message has each label and relation type as it is spelt.
                spelt = (request.sql or request.query.SerializeToString().decode(errors="replace")).casefold()
                profile = await graph.profiles.get(revision, wanted, lambda owner: owner.casefold() in spelt)
                work = Work(settings.max_query_work)
                defined = await graph.definitions.current()
                evaluation = defined.applied(Evaluation(graph.store, profile, wanted, graph.date_order, work, clock))
                read = await read_sql(request.sql, request.dialect, evaluation, periods=False) if request.sql else None
                table = await evaluation.table(read or request.query, max_rows, request.proofs, request.explain)
        except TimeoutError:
            if not limit.expired():
                raise
            other_cause = OR_A_LOST_WORKER if scans(graph.store) else ""
            raise too_much("takes too long", "max_query_seconds", settings.max_query_seconds, other_cause) from None
        response = pb.EvaluateResponse(
            warnings=filter(None, (*table.warnings, graph.notice)), revision=graph.stamped(revision), query=read
        )
        # With its page, it must fit a reply.
        response.statement = table.statement if table.statement and len(table.statement) <= _LONGEST_STATEMENT else ""
        if len(table.rows) <= QUICK_ROWS:
            return _written(table, response)
        return await in_thread(_written, table, response)


def _written(table: Table, reply: pb.EvaluateResponse) -> _Whole:
    """Empties the table as it goes, since freeing all of a long one at once would hold up other calls."""
    reply.table.columns.extend(table.columns)
    reply.table.complete = table.complete
    proofs: Iterator[Proof] = iter(table.proofs)
    rows, size, digest = list[bytes](), 0, sha256(reply.table.SerializeToString())
    table.rows.reverse()
    while table.rows:
        alone = query_pb2.Table()
        row = alone.rows.add()
        for cell in table.rows.pop():
            _write_cell(cell, row.cells.add())
        written = alone.SerializeToString(deterministic=True)
        if len(written) > _MOST_ROW_BYTES:
            raise InvalidArgumentError(
                "LIMIT_EXCEEDED", f"a row is over {_MOST_ROW_BYTES:,} bytes: ask for fewer columns"
            )
        if proof := next(proofs, None):
            _write_proof(proof, row.proof)
            written = alone.SerializeToString(deterministic=True)
        check_limit("table bytes", size := size + len(written), _MOST_TABLE_BYTES)
        rows.append(written)
        digest.update(written)
    return _Whole(reply, rows, size + reply.ByteSize(), digest.hexdigest()[:24])


def _write_cell(cell: Cell, message: query_pb2.Cell) -> None:
    if isinstance(cell, Node):
        message.node.node_id, message.node.name = cell.id, cell.name
    elif cell is not None:
        write_value(cell, message.value)


def _write_proof(proof: Proof, message: query_pb2.Proof) -> None:
    message.nodes.extend(map(node_message, proof.nodes))
    message.edges.extend(map(edge_message, proof.edges))
    message.complete = proof.complete
    if message.ByteSize() > PART_BYTES:
        message.Clear()
        message.SetInParent()
