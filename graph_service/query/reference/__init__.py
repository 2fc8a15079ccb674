"""The reference evaluator: what a query means, on nothing but `GraphStore`. Every pushdown is held to it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

from graph_service.query.reference.source import Source, Work
from graph_service.query.reference.tables import Evaluator
from graph_service.query.tree import Query
from graph_service.stores import GraphStore
from jev_graph import Value

# Not the loop's own threads: these wait for a store, which may need one of those.
_THREADS = ThreadPoolExecutor(8, "query")


async def reference_rows(
    store: GraphStore, query: Query, most: int, work: Work | None = None, narrowed: bool = False
) -> list[list[Value]]:
    """As `QueryStore.push_down`. If `narrowed`, a store that has that method picks the nodes to start from."""
    loop = asyncio.get_running_loop()
    source = Source(store, loop, work or Work(), narrowed)
    try:
        return await loop.run_in_executor(_THREADS, copy_context().run, Evaluator(source).rows, query, most)
    finally:
        source.stop()
